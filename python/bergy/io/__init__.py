"""Plain files, outside any table."""

from bergy.io._files import FileIO, InputFile, OutputFile, load_file_io
from bergy.io._parquet import read_parquet

__all__ = ["FileIO", "InputFile", "OutputFile", "load_file_io", "read_parquet"]
