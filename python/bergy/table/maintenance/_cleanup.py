from bergy.table.maintenance._base import OfTable


class Cleanup(OfTable):
    pass
