/* The reader of ORC data files and delete files. See format/reader.h. Its errors do not name the file. */
#ifndef BG_FORMAT_ORC_READER_H
#define BG_FORMAT_ORC_READER_H

#include "format/reader.h"

/* Takes the input, and closes it on failure too. */
bergy_status bg_orc_open(bg_input *input, const bg_file_request *request, bg_read_counters *counters,
                         bg_file_reader **reader, bergy_error *error);

#endif
