"""Plain Parquet files to adopt, and the statistics that their manifest entries get."""

import pyarrow.parquet as pq


def write_file(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(rows, path, **options)
    return str(path)


def entries(table):
    """By path. It serves PyIceberg's tables too."""
    return {task.file.file_path: task.file for task in table.scan().plan_files()}
