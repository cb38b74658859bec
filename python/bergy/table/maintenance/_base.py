"""What all kinds of maintenance share: the table, and the report of what was done."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bergy.table._table import Table


@dataclass(frozen=True)
class MaintenanceReport:
    """A rewrite removes files from the table and leaves them in the store. The others delete them."""

    data_files_removed: int
    data_files_added: int
    delete_files_removed: int
    delete_files_added: int
    manifests_removed: int
    manifests_added: int
    other_files_removed: int  # manifest lists, statistics, metadata files, and orphans of any kind
    bytes_removed: int
    bytes_added: int
    snapshots_removed: int
    refs_removed: int
    files_failed: int  # that stay, since their rewrite conflicted or they could not be deleted
    dry_run: bool
    names: tuple[str, ...] = ()  # of the orphans, or of the removed refs
    files_left_outside: int = 0  # that nothing reaches, but that lie outside the table's own locations
    failure: str = ""  # why one of the failed files could not be deleted

    def __str__(self) -> str:
        counts = [(field.name, getattr(self, field.name)) for field in fields(self) if field.type == "int"]
        said = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts if count)
        said += f" ({self.failure})" if self.failure else ""
        return ("Dry run: " if self.dry_run else "") + (said or "nothing to do")


class OfTable:
    def __init__(self, tbl: Table) -> None:
        self.tbl = tbl
