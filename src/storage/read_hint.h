/* Lets the disk fetch a local file while other work goes on. */
#ifndef BG_STORAGE_READ_HINT_H
#define BG_STORAGE_READ_HINT_H

/* Does nothing for a remote file, or where that fails: the read will tell. */
void bg_local_will_read(const char *location);

#endif
