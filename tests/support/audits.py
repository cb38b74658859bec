"""What the tests of audits share."""

import pyarrow as pa

from support.reachable import reachable
from support.rows import ids
from support.samples import files_of


def rows(*ids, word="a"):
    return pa.table({"id": pa.array(ids, pa.int64()), "word": pa.array([word] * len(ids), pa.string())})


def reloaded(table):
    return table.catalog.load_table(table.name())


def assert_tidy(table):
    """No branch or snapshot of an audit is left, and the files are exactly the reachable ones."""
    table = reloaded(table)
    assert not [name for name in table.refs() if name.startswith("bergy-audit-")]
    assert set(files_of(table)) == reachable(table)


def state_of(table):
    """All that an audit must leave alone until it publishes."""
    table = reloaded(table)
    layout = table.schemas(), table.schema(), table.specs(), table.sort_orders(), table.format_version
    return layout, table.properties, table.current_snapshot(), table.history(), ids(table.scan())


def once(action):
    """A check that passes, and does something the first time."""
    pending = [action]

    def check(_scan):
        if pending:
            pending.pop()()

    return check
