"""Tables over the data files of another, with a random hundredth of the rows deleted."""

import numpy as np
import pyarrow.parquet as pq
from pyiceberg.table import StaticTable
from tests.support.crafted_tables import DATA, CraftedTable

from bench import contenders

KEY = ["l_orderkey", "l_linenumber"]
KEY_COUNT = 1_000_000


def is_deleted(orders, lines):
    """Scatters evenly over the rows. It works on NumPy's arrays and on Polars's expressions."""
    return (orders * 8 + lines) * 2_654_435_761 % 4_294_967_291 % 100 == 0


def equality_keys(deleted):
    """The deleted keys, among others with the same orders that no row has: an order has up to 7 lines."""
    random = np.random.default_rng(1)
    orders, lines = (np.concatenate([keys[column] for keys in deleted]) for column in KEY)
    missing = max(KEY_COUNT - len(orders), 0)
    spare = random.choice(orders.max() * 8, missing, replace=False)
    order = random.permutation(len(orders) + missing)
    columns = np.concatenate([orders, spare // 8]), np.concatenate([lines, 8 + spare % 8])
    return {name: column[order] for name, column in zip(KEY, columns, strict=True)}


def write_table(kind, metadata, folder):
    """`kind` is positions, vectors or equality. Returns the metadata files from before and after."""
    table = CraftedTable(folder, StaticTable.from_metadata(metadata).schema(), 3 if kind == "vectors" else 2)
    files, positions, keys = [], [], []
    for path in contenders.data_files(metadata):
        rows = pq.read_table(path, columns=KEY)
        files.append(table.entry(path, DATA, len(rows)))
        positions.append(np.flatnonzero(is_deleted(*(rows[name].to_numpy() for name in KEY))).tolist())
        keys.append(rows.take(positions[-1]))
    clean = table.commit(*files)

    pairs = list(zip(files, positions, strict=True))
    if kind == "positions":
        deletes = [table.positions([(file, position) for position in deleted]) for file, deleted in pairs]
    elif kind == "vectors":
        deletes = table.vectors(pairs)
    else:
        deletes = [table.equality(KEY, equality_keys(keys))]
    return clean, table.commit(*deletes)
