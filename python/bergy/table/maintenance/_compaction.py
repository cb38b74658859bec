from bergy.table.maintenance._base import OfTable


class Compaction(OfTable):
    pass
