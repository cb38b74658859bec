/* The Arrow C data and stream interfaces, through which rows enter and leave.
 * The layouts and the guard names are fixed by Arrow's specification. */
#ifndef BERGY_ARROW_H
#define BERGY_ARROW_H

#include <bergy/error.h>

BERGY_BEGIN_DECLARATIONS

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* The next batch of any stream; `batch->release` is NULL at its end.
 * A failure of one of Bergy's own streams keeps its status, which get_next's errno value cannot. */
BERGY_API bergy_status bergy_stream_next(struct ArrowArrayStream *stream, struct ArrowArray *batch,
                                         bergy_error *error);

BERGY_END_DECLARATIONS

#endif
