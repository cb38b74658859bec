/* The CRC-32 of gzip, Parquet pages and Avro's snappy blocks. */
#ifndef BG_BASE_CRC32_H
#define BG_BASE_CRC32_H

#include "base/bytes.h"

/* `crc` is 0, or the result for the bytes before. */
uint32_t bg_crc32(uint32_t crc, const void *data, size_t size);
/* The same with Castagnoli's polynomial, which GCS takes. */
uint32_t bg_crc32c(uint32_t crc, const void *data, size_t size);

#endif
