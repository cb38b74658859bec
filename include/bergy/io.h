/* Plain files, outside any table, as Arrow streams. */
#ifndef BERGY_IO_H
#define BERGY_IO_H

#include <bergy/arrow.h>

BERGY_BEGIN_DECLARATIONS

/* Streams any Parquet file, with the Arrow types that its own types stand for. */
BERGY_API bergy_status bergy_io_read_parquet(const char *location, struct ArrowArrayStream *stream,
                                             bergy_error *error);

/* Writes rows to one Parquet file, replacing any that is there. Types become their Iceberg forms. */
BERGY_API bergy_status bergy_io_write_parquet(struct ArrowArrayStream *rows, const char *location,
                                              bergy_error *error);

BERGY_END_DECLARATIONS

#endif
