/* Stand-ins for the calls on files. Nothing is really synced: the disk's log tells what would have been.
 * SQLite calls the names that end in 64, which on a 64-bit system are the same functions. */
#include "reliability/harness/disk_log.h"
#include "reliability/harness/faults.h"
#include "reliability/harness/stand_in.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define AT_THE_POSITION ((off_t) - 1)

static bool fails(unsigned call) {
    const fault_kind *struck = faults_strike(call, NULL);
    if (struck) {
        errno = struck->error_number;
    }
    return struck;
}

static int open_file(const char *path, int flags, va_list rest) {
    if (!(flags & O_CREAT)) {
        return fails(CALL_OPEN) ? -1 : REAL(open)(path, flags);
    }
    const mode_t mode = va_arg(rest, mode_t);
    const bool is_new = REAL(access)(path, F_OK) != 0;
    if (fails(is_new ? CALL_CREATE : CALL_OPEN)) {
        return -1;
    }
    disk_log_lock();
    const int descriptor = REAL(open)(path, flags, mode);
    if (descriptor >= 0 && is_new) {
        disk_log_name(DISK_CREATE, path, NULL);
    }
    disk_log_unlock();
    return descriptor;
}

STAND_IN(int, open, (const char *path, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    const int descriptor = open_file(path, flags, rest);
    va_end(rest);
    return descriptor;
}

STAND_IN(int, mkostemp, (char *pattern, int flags)) {
    return fails(CALL_SPILL) ? -1 : REAL(mkostemp)(pattern, flags);
}

/* The descriptor is gone even when this fails. */
STAND_IN(int, close, (int descriptor)) {
    const int result = REAL(close)(descriptor);
    return fails(CALL_OTHER) ? -1 : result;
}

STAND_IN(ssize_t, pread, (int descriptor, void *to, size_t size, off_t offset)) {
    const fault_kind *struck = faults_strike(CALL_READ, NULL);
    if (struck && struck->effect != FAULT_SHORTENS) {
        errno = struck->error_number;
        return -1;
    }
    return REAL(pread)(descriptor, to, struck ? size - size / 2 : size, offset);
}

static ssize_t write_and_log(int descriptor, const void *data, size_t size, off_t offset) {
    disk_log_lock();
    const off_t start = offset == AT_THE_POSITION ? lseek(descriptor, 0, SEEK_CUR) : offset;
    const ssize_t count = offset == AT_THE_POSITION ? REAL(write)(descriptor, data, size)
                                                    : REAL(pwrite)(descriptor, data, size, offset);
    if (count > 0) {
        disk_log_content(DISK_WRITE, descriptor, start, bg_bytes_of(data, (size_t)count));
    }
    disk_log_unlock();
    return count;
}

STAND_IN(ssize_t, pwrite, (int descriptor, const void *data, size_t size, off_t offset)) {
    bool is_first;
    const fault_kind *struck = faults_strike(CALL_WRITE, &is_first);
    if (!struck || struck->effect == FAULT_SHORTENS) {
        return write_and_log(descriptor, data, struck ? size - size / 2 : size, offset);
    }
    if (is_first && struck->effect == FAULT_FAILS) {
        write_and_log(descriptor, data, size / 2, offset);
    }
    errno = struck->error_number;
    return -1;
}

STAND_IN(ssize_t, write, (int descriptor, const void *data, size_t size)) {
    return stand_in_for_pwrite(descriptor, data, size, AT_THE_POSITION);
}

STAND_IN(int, ftruncate, (int descriptor, off_t size)) {
    if (fails(CALL_OTHER)) {
        return -1;
    }
    disk_log_lock();
    const int result = REAL(ftruncate)(descriptor, size);
    if (result == 0) {
        disk_log_content(DISK_TRUNCATE, descriptor, size, (bg_bytes){0});
    }
    disk_log_unlock();
    return result;
}

static int sync_file(unsigned call, int descriptor) {
    if (fails(call)) {
        return -1;
    }
    disk_log_lock();
    disk_log_content(DISK_SYNC, descriptor, 0, (bg_bytes){0});
    disk_log_unlock();
    return 0;
}

STAND_IN(int, fsync, (int descriptor)) {
    return sync_file(CALL_SYNC, descriptor);
}

STAND_IN(int, fdatasync, (int descriptor)) {
    return sync_file(CALL_SYNC_DATA, descriptor);
}

/* Called with the log locked. */
static int log_name(int result, disk_action action, const char *path, const char *old_path) {
    if (result == 0) {
        disk_log_name(action, path, old_path);
    }
    disk_log_unlock();
    return result;
}

STAND_IN(int, mkdir, (const char *path, mode_t mode)) {
    disk_log_lock();
    return log_name(fails(CALL_MAKE_NAME) ? -1 : REAL(mkdir)(path, mode), DISK_CREATE, path, NULL);
}

STAND_IN(int, rename, (const char *from, const char *to)) {
    disk_log_lock();
    return log_name(fails(CALL_MAKE_NAME) ? -1 : REAL(rename)(from, to), DISK_RENAME, to, from);
}

STAND_IN(int, unlink, (const char *path)) {
    disk_log_lock();
    return log_name(fails(CALL_REMOVE) ? -1 : REAL(unlink)(path), DISK_REMOVE, path, NULL);
}

STAND_IN(int, access, (const char *path, int mode)) {
    return fails(CALL_OTHER) ? -1 : REAL(access)(path, mode);
}

STAND_IN(int, stat, (const char *path, struct stat *status)) {
    return fails(CALL_OTHER) ? -1 : REAL(stat)(path, status);
}

STAND_IN(int, lstat, (const char *path, struct stat *status)) {
    return fails(CALL_OTHER) ? -1 : REAL(lstat)(path, status);
}

STAND_IN(int, fstat, (int descriptor, struct stat *status)) {
    return fails(CALL_OTHER) ? -1 : REAL(fstat)(descriptor, status);
}

STAND_IN(char *, realpath, (const char *path, char *resolved)) {
    return fails(CALL_OTHER) ? NULL : REAL(realpath)(path, resolved);
}

STAND_IN(DIR *, opendir, (const char *path)) {
    return fails(CALL_OTHER) ? NULL : REAL(opendir)(path);
}

STAND_IN(struct dirent *, readdir, (DIR * folder)) {
    return fails(CALL_OTHER) ? NULL : REAL(readdir)(folder);
}

#define ALSO_WITH_64(name)                                                                                   \
    __attribute__((                                                                                          \
        alias(#name),                                                                                        \
        visibility("default"))) extern __typeof__(stand_in_for_##name) stand_in_for_##name##64 __asm__(#name \
                                                                                                       "64")

ALSO_WITH_64(open);
ALSO_WITH_64(pread);
ALSO_WITH_64(pwrite);
ALSO_WITH_64(ftruncate);
ALSO_WITH_64(stat);
ALSO_WITH_64(lstat);
ALSO_WITH_64(fstat);
