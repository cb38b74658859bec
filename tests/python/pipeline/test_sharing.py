"""Large columns that a step hands on are stored once, and every other column is stored."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from bergy.pipeline import Pipeline
from support.pipelines import intermediates, step_outcomes

COUNT = 70_000
IDS = np.arange(COUNT)
ZEROS = np.zeros(COUNT)


def stored_bytes(warehouse):
    return sum(path.stat().st_size for path in intermediates(warehouse))


def test_columns_that_are_handed_on_are_stored_once(pipe, catalog, warehouse):
    rows = pa.table({"id": IDS, "share": IDS / 2})
    pipe.step(lambda: rows.to_batches(1000), name="made")

    @pipe.step
    def copied(made: pd.DataFrame):
        return made.copy().assign(next=made.id + 1)

    pipe.step(lambda copied: copied.select(["next", "id", "share"]), name="out", writes="db.out")
    run = pipe.run()

    assert 3 * IDS.nbytes < stored_bytes(warehouse) < 3.2 * IDS.nbytes
    assert catalog.load_table("db.out").scan().to_arrow().equals(rows.add_column(0, "next", [IDS + 1]))
    assert run.steps["out"].rows_out == COUNT


def test_a_shared_column_keeps_its_field(pipe):
    schema = pa.schema([pa.field("id", pa.int64(), False, {"unit": "m"})], {"owner": "sales"})
    seen = []
    pipe.step(lambda: pa.table({"id": IDS}), name="made")
    pipe.step(lambda made: pa.table(made.columns, schema=schema), name="marked")
    pipe.step(lambda marked: seen.append(marked), name="reader")  # noqa: PLW0108
    pipe.run()
    assert seen[0].equals(pa.table([IDS], schema=schema), check_metadata=True)


def coded(word):
    return lambda column: pa.DictionaryArray.from_arrays(column.chunk(0).indices, [word])


@pytest.mark.parametrize(
    ("values", "change"),
    [
        (IDS, lambda _: np.append(IDS[:-1], 0)),
        (IDS, lambda column: column[:-1]),
        (IDS, lambda column: pa.chunked_array([column.chunk(0)[1:], column.chunk(0)[:1]])),
        (IDS, lambda column: column.chunk(0).view(pa.timestamp("us"))),
        (IDS, lambda _: pa.array(IDS, mask=IDS == 0)),
        (ZEROS, lambda _: -ZEROS),
        (pa.repeat("a", COUNT).dictionary_encode(), coded("b")),
    ],
    ids=["last value", "length", "order", "type", "null", "sign of zero", "dictionary"],
)
def test_the_least_change_to_a_column_is_kept(pipe, values, change):
    seen = []
    pipe.step(lambda: pa.table({"value": values}), name="made")
    pipe.step(lambda made: pa.table({"value": change(made["value"])}), name="changed")
    pipe.step(lambda changed: seen.append(changed), name="reader")  # noqa: PLW0108
    pipe.run()
    expected = pa.table({"value": change(pa.chunked_array([values]))})
    assert seen[0].equals(expected) and str(seen[0]["value"][0]) == str(expected["value"][0])


def test_a_kept_result_outlives_the_run_that_wrote_its_columns(catalog, warehouse):
    pipe = Pipeline("job", catalog)
    pipe.step(lambda: pa.table({"id": IDS}), name="made")
    pipe.step(lambda made: made, name="out", writes="db.out", mode="overwrite")
    for _ in range(7):
        run = pipe.run()
    assert step_outcomes(run) == {"made": "cached", "out": "cached"}

    holder = max(intermediates(warehouse), key=lambda path: path.stat().st_size)
    for link in holder.parents[1].glob(f"*/{holder.name}"):
        link.unlink()
    assert step_outcomes(pipe.run()) == {"made": "succeeded", "out": "succeeded"}
    assert catalog.load_table("db.out").scan().to_arrow().equals(pa.table({"id": IDS}))
