/* Opens a data or delete file with the reader of its format. */
#ifndef BG_FORMAT_OPEN_H
#define BG_FORMAT_OPEN_H

#include "format/reader.h"

/* Its errors name the file. */
bergy_status bg_file_open(const bg_storage *storage, const bg_file_request *request,
                          bg_read_counters *counters, bg_file_reader **reader, bergy_error *error);

#endif
