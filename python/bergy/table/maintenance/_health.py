from bergy.table.maintenance._base import OfTable


class Health(OfTable):
    pass
