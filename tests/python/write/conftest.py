import pytest


@pytest.fixture
def write_files(make_table):
    """Writes rows to a new table, and gives the paths of its files. Keys leave out `write.`."""

    def write(rows, properties=None, partition_by=()):
        named = {f"write.{key}": str(value) for key, value in (properties or {}).items()}
        table = make_table(rows, partition_by=partition_by, properties=named)
        return sorted(task.file.file_path.removeprefix("file://") for task in table.scan().plan_files())

    return write
