#include "scan/files/spool.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cancel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_SIZE (256 * BG_KIB)

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bergy_status fail_to_copy(bergy_error *error) {
    return BG_FAIL(error, BERGY_IO_FAILED, "cannot copy it to %s: %s; set TMPDIR to a folder with room",
                   temporary_folder(), strerror(errno));
}

static bergy_status fail_to_read(bergy_error *error) {
    return BG_FAIL(error, BERGY_IO_FAILED, "cannot read it: %s", strerror(errno));
}

static bergy_status create_copy(int *copy, bergy_error *error) {
    bg_buffer pattern = {0};
    bg_buffer_append_format(&pattern, "%s/bergy-XXXXXX", temporary_folder());
    char *path = bg_buffer_detach(&pattern);
    BG_TRY_ALLOC(path, error);
    *copy = mkostemp(path, O_CLOEXEC);
    const bergy_status status = *copy < 0 || unlink(path) != 0 ? fail_to_copy(error) : BERGY_OK;
    bg_free(path);
    return status;
}

static bergy_status write_all(int to, const uint8_t *piece, size_t size, bergy_error *error) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(to, piece + done, size - done);
        if (count < 0 && errno != EINTR) {
            return fail_to_copy(error);
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return BERGY_OK;
}

static bergy_status copy_all(int from, int to, uint8_t *piece, int64_t *size, bergy_error *error) {
    for (;;) {
        BG_TRY(bg_cancel_check(error));
        const int ready = poll(&(struct pollfd){from, POLLIN}, 1, BG_CANCEL_POLL_MS);
        const ssize_t count = ready > 0 ? read(from, piece, PIECE_SIZE) : -1;
        if (count == 0) {
            /* Ctrl-C also ends the program that fills the pipe, and what it wrote is then not all. */
            return bg_cancel_check_now(error);
        }
        if (count > 0) {
            BG_TRY(write_all(to, piece, (size_t)count, error));
            *size += count;
        } else if (ready != 0 && errno != EINTR && errno != EAGAIN) {
            return fail_to_read(error);
        }
    }
}

static bergy_status spool(int from, int *copy, int64_t *size, bergy_error *error) {
    struct stat found;
    if (fstat(from, &found) != 0) {
        return fail_to_read(error);
    }
    if (S_ISREG(found.st_mode) && lseek(from, 0, SEEK_CUR) == 0) {
        *size = found.st_size;
        *copy = fcntl(from, F_DUPFD_CLOEXEC, 0);
        return *copy < 0 || lseek(from, 0, SEEK_END) < 0 ? fail_to_read(error) : BERGY_OK;
    }

    BG_TRY(create_copy(copy, error));
    uint8_t *piece = bg_malloc(PIECE_SIZE);
    BG_TRY_ALLOC(piece, error);
    const bergy_status status = copy_all(from, *copy, piece, size, error);
    bg_free(piece);
    return status;
}

bergy_status bg_spool(const char *path, int *copy, int64_t *size, bergy_error *error) {
    const int from = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : STDIN_FILENO;
    if (from < 0) {
        return fail_to_read(error);
    }
    *copy = -1;
    *size = 0;
    const bergy_status status = spool(from, copy, size, error);
    if (status != BERGY_OK && *copy >= 0) {
        close(*copy);
    }
    if (path) {
        close(from);
    }
    return status;
}
