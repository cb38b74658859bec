"""The time that the codec alone needs for the pages of some Parquet files, were it spread over all cores."""

import os
import time
from pathlib import Path

UNCOMPRESSED_SIZE, COMPRESSED_SIZE, VERSION_2 = 2, 3, 8  # fields of a page header
LEVEL_SIZES, IS_COMPRESSED = (5, 6), 7  # and of its part for version 2
TRUE, INTEGERS, BINARY, STRUCT = 1, (4, 5, 6), 8, 12  # Thrift's types; a page header has only false besides


def read_varint(data, at):
    number = shift = 0
    while data[at] & 0x80:
        number, shift, at = number | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return number | data[at] << shift, at + 1


def read_struct(data, at):
    """Its numbers, booleans and structs by field id, and where it ends."""
    numbers, field = {}, 0
    while data[at]:
        field, kind, at = field + (data[at] >> 4), data[at] & 15, at + 1
        if kind == STRUCT:
            numbers[field], at = read_struct(data, at)
        elif kind == BINARY or kind in INTEGERS:
            number, at = read_varint(data, at)
            numbers[field] = number >> 1
            at += number if kind == BINARY else 0
        else:
            numbers[field] = kind == TRUE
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
                details = header.get(VERSION_2, {})
                levels = sum(details.get(field, 0) for field in LEVEL_SIZES)
                if details.get(IS_COMPRESSED, True):
                    stored = data[at + levels : at + header[COMPRESSED_SIZE]]
                    yield chunk.compression, stored, header[UNCOMPRESSED_SIZE] - levels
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
