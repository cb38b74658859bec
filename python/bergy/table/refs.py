"""Branches and tags."""

from __future__ import annotations

from enum import Enum

from bergy._model import Model

__all__ = ["MAIN_BRANCH", "SnapshotRef", "SnapshotRefType"]

MAIN_BRANCH = "main"


class SnapshotRefType(str, Enum):
    BRANCH = "branch"
    TAG = "tag"

    def __str__(self) -> str:
        return self.value

    def __repr__(self) -> str:
        return f"SnapshotRefType.{self.name}"


class SnapshotRef(Model):
    _fields = (
        "snapshot_id",
        "snapshot_ref_type",
        "min_snapshots_to_keep",
        "max_snapshot_age_ms",
        "max_ref_age_ms",
    )

    def __init__(
        self,
        snapshot_id: int,
        snapshot_ref_type: SnapshotRefType | str,
        min_snapshots_to_keep: int | None = None,
        max_snapshot_age_ms: int | None = None,
        max_ref_age_ms: int | None = None,
    ) -> None:
        self.snapshot_id = snapshot_id
        self.snapshot_ref_type = SnapshotRefType(snapshot_ref_type)
        self.min_snapshots_to_keep = min_snapshots_to_keep
        self.max_snapshot_age_ms = max_snapshot_age_ms
        self.max_ref_age_ms = max_ref_age_ms

    def model_dump(self) -> dict[str, object]:
        return {key.removeprefix("snapshot-ref-"): value for key, value in super().model_dump().items()}
