"""Seeded tables that mix every kind of delete, with the rows that the spec leaves in each snapshot."""

import random
from decimal import Decimal

from pyiceberg.schema import Schema
from pyiceberg.types import DecimalType, IntegerType, ListType, LongType, NestedField, StringType, StructType

from support.crafted_tables import CraftedTable

SCHEMA = Schema(
    NestedField(1, "id", LongType(), required=True),
    NestedField(2, "region", StringType()),
    NestedField(3, "small", IntegerType()),
    NestedField(4, "word", StringType()),
    NestedField(5, "price", DecimalType(9, 2)),
    NestedField(6, "point", StructType(NestedField(8, "x", LongType()), NestedField(9, "y", StringType()))),
    NestedField(7, "tags", ListType(10, StringType(), element_required=False)),
)
FLAT_KEYS = [("id",), ("small",), ("word",), ("price",), ("small", "id"), ("word", "small")]
NESTED_KEYS = [("point.x",), ("point.y", "small", "point.x")]
REGIONS = ["north", "", None]


def value_of(row, column):
    for name in column.split("."):
        row = None if row is None else row[name]
    return row


class History:
    """`snapshots` has a metadata file and its rows, with their metadata columns, for each commit."""

    def __init__(self, folder, seed, keys=(*FLAT_KEYS, *NESTED_KEYS)):
        self.random = random.Random(seed)
        self.table = CraftedTable(folder, SCHEMA, version=2 + seed % 2)
        self.partitions = [(0,), *((1, region) for region in REGIONS)]
        self.table.add_spec("region")
        self.keys = keys
        self.files = []
        self.next_id = 0
        self.snapshots = []
        for number in range(1, 6):
            metadata = self.table.commit(*self._change(number))
            self.snapshots.append((metadata, [row for file in self.files for row in self._live_rows(file)]))

    def _maybe(self, value):
        return None if self.random.random() < 0.1 else value

    def _row(self, partition):
        pick = self.random.randrange
        self.next_id += 1
        return {
            "id": self.next_id,
            "region": partition[1] if partition[0] else self.random.choice(REGIONS),
            "small": self._maybe(pick(-20, 20)),
            "word": self._maybe("w" * pick(40)),
            "price": self._maybe(Decimal(25 * pick(-30, 30)).scaleb(-2)),
            "point": self._maybe({"x": self._maybe(pick(30)), "y": self._maybe(str(pick(3)))}),
            "tags": self._maybe([self._maybe("t")] * pick(3)),
        }

    def _options(self):
        return {
            "row_group_size": self.random.choice([70, 10_000]),
            "max_rows_per_page": self.random.choice([16, 10_000]),
            "write_page_index": True,
            "use_dictionary": self.random.random() < 0.5,
            "store_decimal_as_integer": True,
        }

    def _change(self, number):
        entries = []
        for partition in self.random.sample(self.partitions, 2):
            rows = [self._row(partition) for _ in range(self.random.choice([1, 64, 300]))]
            entries.append(self.table.data(rows, partition, **self._options()))
            self.files.append(
                {"entry": entries[-1], "rows": rows, "partition": partition, "number": number}
                | {"positions": set(), "vector": None, "keys": []}
            )
        for partition in self.random.sample(self.partitions, 3):
            entries.append(self._delete_keys(number, partition))
            entries += self._delete_positions(partition)
        unvectored = [file for file in self.files if file["vector"] is None]
        if self.table.version >= 3:
            chosen = self.random.sample(unvectored, min(2, len(unvectored)))[: 1 + number % 2]
            for file in chosen:
                file["vector"] = file["positions"] | self._some_positions(file)
            entries += self.table.vectors([(file["entry"], file["vector"]) for file in chosen])
        return entries

    def _some_positions(self, file):
        count = len(file["rows"])
        start = self.random.randrange(count)
        return {
            *self.random.sample(range(count), count // 20),
            *range(start, min(count, start + count // 4 + 1)),
        }

    def _delete_positions(self, partition):
        """A file that has a vector takes no more position deletes."""
        files = [file for file in self.files if file["partition"] == partition and file["vector"] is None]
        deleted = []
        for file in self.random.sample(files, min(len(files), self.random.randrange(3))):
            positions = self._some_positions(file)
            file["positions"] |= positions
            deleted += [(file["entry"], position) for position in positions]
        deleted.sort(key=lambda pair: (pair[0]["file_path"], pair[1]))
        with_bounds = self.random.random() < 0.7
        return [self.table.positions(deleted, partition, with_bounds, **self._options())] if deleted else []

    def _delete_keys(self, number, partition):
        columns = self.random.choice(self.keys)
        all_rows = [row for file in self.files for row in file["rows"]]
        rows = self.random.choices(all_rows, k=40 if "id" in columns else 3)
        keys = {tuple(value_of(row, column) for column in columns) for row in rows}
        for file in self.files:
            if file["number"] < number and partition in ((0,), file["partition"]):
                file["keys"].append((columns, keys))
        return self.table.equality(columns, rows, partition, **self._options())

    def _live_rows(self, file):
        has_lineage = self.table.version >= 3
        deleted = file["positions"] if file["vector"] is None else file["vector"]
        for position, row in enumerate(file["rows"]):
            if position in deleted or any(
                tuple(value_of(row, column) for column in columns) in keys for columns, keys in file["keys"]
            ):
                continue
            yield row | {
                "_file": file["entry"]["file_path"],
                "_pos": position,
                "_spec_id": file["partition"][0],
                "_partition": {"region": row["region"] if file["partition"][0] else None},
                "_row_id": row["id"] - 1 if has_lineage else None,
                "_last_updated_sequence_number": file["number"] if has_lineage else None,
            }
