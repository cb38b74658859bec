"""How time and memory follow the size of the work."""

from functools import partial

from bench import contenders
from bench.answers import summarise_count
from bench.measure import Row, Within


def memory(description, contender, workspace):
    sizes = {"10x the rows": 10, "1x the rows": 1}
    return Row(
        description,
        {
            label: partial(contender, copies, workspace.streamed_folder(copies))
            for label, copies in sizes.items()
        },
        summarise_count,
        [Within(1.5, "1x the rows", "peak_bytes")],
        runs_once=True,
    )


def append_memory(workspace):
    contender = partial(contenders.stream_append, workspace.dataset("lineitem"))
    return memory("lineitem streamed from Parquet into a table", contender, workspace)


def scan_memory(workspace):
    for copies in (1, 10):
        if not workspace.streamed_folder(copies).exists():
            contenders.stream_append(
                workspace.dataset("lineitem"), copies, workspace.streamed_folder(copies)
            )()
    return memory("lineitem streamed out of a table", contenders.stream_scan, workspace)


ROWS = {"memory-append": append_memory, "memory-scan": scan_memory}
