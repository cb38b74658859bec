"""Tables: reading them through scans, and changing them through transactions."""

from bergy.table._audit import Audit
from bergy.table._plan import FileScanTask
from bergy.table._properties import TableProperties
from bergy.table._reports import ScanExplanation, ScanMetrics, UpsertResult, WriteResult
from bergy.table._scan import ALWAYS_TRUE, ChangesScan, DataScan, IncrementalAppendScan
from bergy.table._table import StaticTable, Table
from bergy.table._transaction import CreateTableTransaction, Transaction

__all__ = [
    "ALWAYS_TRUE",
    "Audit",
    "ChangesScan",
    "CreateTableTransaction",
    "DataScan",
    "FileScanTask",
    "IncrementalAppendScan",
    "ScanExplanation",
    "ScanMetrics",
    "StaticTable",
    "Table",
    "TableProperties",
    "Transaction",
    "UpsertResult",
    "WriteResult",
]
