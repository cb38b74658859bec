/* Files are read twice, which a pipe does not allow. So it is copied to a file that has no name. */
#ifndef BG_SCAN_FILES_SPOOL_H
#define BG_SCAN_FILES_SPOOL_H

#include "base/error.h"

/* `path` is NULL for standard input. The caller closes the copy, which then goes. */
bergy_status bg_spool(const char *path, int *copy, int64_t *size, bergy_error *error);

#endif
