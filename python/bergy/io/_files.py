"""Bytes at a location, through the library's storage."""

from __future__ import annotations

import io
import os
from typing import TYPE_CHECKING, Any

from bergy import _convert, _native
from bergy.typedef import EMPTY_DICT, Properties

if TYPE_CHECKING:
    from bergy.table import Table

# Each read of an object store is a request.
_READ_SIZE = 1 << 20


class _Reader(io.RawIOBase):
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._size = len(file)
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise ValueError(f"cannot seek to {position}, before the start of {self._file.location}")
        self._position = position
        return position

    def _take(self, most: int) -> bytes:
        size = min(most, self._size - self._position)
        if size <= 0:
            return b""
        content = _native.storage_read(self._file._storage, self._file.location, self._position, size)
        self._position += size
        return content

    def readall(self) -> bytes:
        return self._take(self._size)

    def readinto(self, buffer: Any) -> int:
        content = self._take(len(buffer))
        buffer[: len(content)] = content
        return len(content)


class _Writer(io.BytesIO):
    def __init__(self, file: OutputFile) -> None:
        super().__init__()
        self._file = file

    def close(self) -> None:
        if not self.closed:
            content = self.getvalue()
            super().close()
            _native.storage_write(self._file._storage, self._file.location, content)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.close()
        super().close()

    def __del__(self) -> None:
        """A stream that nobody closed may be unfinished, so it makes no file."""


class _File:
    def __init__(self, location: str | os.PathLike[str], storage: _native.Storage) -> None:
        self.location = os.fspath(location)
        self._storage = storage

    def __len__(self) -> int:
        return _native.storage_size(self._storage, self.location)

    def __bool__(self) -> bool:
        return True

    def exists(self) -> bool:
        try:
            len(self)
        except FileNotFoundError:
            return False
        return True

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.location!r})"


class InputFile(_File):
    def open(self, seekable: bool = True) -> io.BufferedReader:
        return io.BufferedReader(_Reader(self), _READ_SIZE)


class OutputFile(_File):
    def create(self, overwrite: bool = False) -> io.BytesIO:
        """The bytes stay in memory until the stream closes. A `with` block that raises writes nothing."""
        if not overwrite and self.exists():
            raise FileExistsError(f"{self.location} already exists; pass overwrite=True to replace it")
        return _Writer(self)

    def to_input_file(self) -> InputFile:
        return InputFile(self.location, self._storage)


class FileIO:
    """Local files and object stores. `Table.io` has the table's credentials, vended ones too."""

    def __init__(self, properties: Properties = EMPTY_DICT, *, _table: Table | None = None) -> None:
        self.properties = dict(properties)
        self._table = _table
        handle = None if _table is None else _table._handle
        self._storage = _native.storage_open(handle, _convert.properties(properties))

    def new_input(self, location: str | os.PathLike[str]) -> InputFile:
        return InputFile(location, self._storage)

    def new_output(self, location: str | os.PathLike[str]) -> OutputFile:
        return OutputFile(location, self._storage)

    def delete(self, location: str | os.PathLike[str] | InputFile | OutputFile) -> None:
        """Raises FileNotFoundError if there is no such file."""
        file = self.new_input(location.location if isinstance(location, _File) else location)
        len(file)
        _native.storage_write(self._storage, file.location, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self), (self.properties,)) if self._table is None else (getattr, (self._table, "io"))


def load_file_io(properties: Properties = EMPTY_DICT, location: str | None = None) -> FileIO:
    """One kind serves every location."""
    return FileIO(properties)
