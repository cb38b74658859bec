/* The rows that position deletes and deletion vectors hide, as masks. */
#ifndef BG_DELETES_HIDDEN_H
#define BG_DELETES_HIDDEN_H

#include "scan/read.h"

/* For each of the request's tasks that has such deletes, sets a mask of its record count, and reads no data
 * file. The masks start as NULL, and the caller frees them on failure too. */
bergy_status bg_load_hidden_rows(const bg_read_request *request, uint64_t **masks, bergy_error *error);

#endif
