/* Files in memory, which stand in for the disk. They last until the input ends. */
#ifndef BG_FUZZ_HARNESS_FILES_H
#define BG_FUZZ_HARNESS_FILES_H

#include "storage/storage.h"

/* The content of every location whose name holds `words`, unless a later file takes it. Both are borrowed.
 * bg_storage_local() and fopen find it. */
void fuzz_put_file(const char *words, bg_bytes content);

void fuzz_forget_files(void);

#endif
