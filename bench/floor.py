"""The time that the codec alone needs for the pages of some Parquet files, were it spread over all cores."""

import os
import time
from pathlib import Path

UNCOMPRESSED_SIZE, COMPRESSED_SIZE = 2, 3  # fields of a page header
INTEGERS, BINARY, STRUCT = (4, 5, 6), 8, 12  # Thrift's types; a page header has only booleans besides


def read_varint(data, at):
    number = shift = 0
    while data[at] & 0x80:
        number, shift, at = number | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return number | data[at] << shift, at + 1


def read_struct(data, at):
    """Its integers by field id, and where it ends."""
    numbers, field = {}, 0
    while data[at]:
        field, kind, at = field + (data[at] >> 4), data[at] & 15, at + 1
        if kind == STRUCT:
            at = read_struct(data, at)[1]
        elif kind == BINARY or kind in INTEGERS:
            number, at = read_varint(data, at)
            numbers[field] = number >> 1
            at += number if kind == BINARY else 0
    return numbers, at + 1


def pages_of(path):
    """The codec, the stored bytes and the true size of each."""
    import pyarrow.parquet as pq

    data, footer = memoryview(Path(path).read_bytes()), pq.read_metadata(path)
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            at = chunk.dictionary_page_offset or chunk.data_page_offset
            end = at + chunk.total_compressed_size
            while at < end:
                header, at = read_struct(data, at)
                yield chunk.compression, data[at : at + header[COMPRESSED_SIZE]], header[UNCOMPRESSED_SIZE]
                at += header[COMPRESSED_SIZE]


def codec_floor(paths, is_writing):
    """In seconds, with pyarrow's codecs at their default levels."""
    import pyarrow as pa

    seconds = 0
    for name, stored, size in (page for path in paths for page in pages_of(path)):
        codec, started = pa.Codec(name), time.perf_counter()
        page = codec.decompress(stored, size)
        if is_writing:
            started = time.perf_counter()
            codec.compress(page)
        seconds += time.perf_counter() - started
    return seconds / len(os.sched_getaffinity(0))
