"""Assets as tables: what the handlers for rivers and Dagster share."""

from bergy.integrations._assets._partitions import Dimension, Partition, TimeGrid
from bergy.integrations._assets._settings import Metadata, UpsertConfig
from bergy.integrations._assets._tables import AssetTables, Written

__all__ = ["AssetTables", "Dimension", "Metadata", "Partition", "TimeGrid", "UpsertConfig", "Written"]
