#include "column/stream.h"

#include <errno.h>

#define MAX_BUFFERS 3

/* One node of an exported array, which owns its column's buffers. Its children follow it, and then the
 * pointers to them. Each child owns its own, since a consumer may move it out. */
typedef struct exported_array {
    bg_column column;
    const void *buffers[MAX_BUFFERS];
    struct ArrowArray children[];
} exported_array;

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release) {
            array->children[i]->release(array->children[i]);
        }
    }

    exported_array *exported = array->private_data;
    bg_column_release(&exported->column);
    bg_free(exported);
    array->release = NULL;
}

/* Returns how many buffers the layout has. Some consumers refuse a NULL one even when it is empty. */
static int64_t list_buffers(const bg_column *column, const void *buffers[MAX_BUFFERS]) {
    static _Alignas(64) const int64_t EMPTY[8] = {0};
    const void *offsets = column->offsets ? (const void *)column->offsets : EMPTY;
    const void *values = column->values ? column->values : EMPTY;

    buffers[0] = column->null_count ? column->validity : NULL;
    switch (column->layout) {
    case BG_LAYOUT_NULL:
        return 0;
    case BG_LAYOUT_STRUCT:
        return 1;
    case BG_LAYOUT_BITS:
    case BG_LAYOUT_FIXED:
        buffers[1] = values;
        return 2;
    case BG_LAYOUT_LIST:
    case BG_LAYOUT_MAP:
        buffers[1] = offsets;
        return 2;
    default:
        buffers[1] = offsets;
        buffers[2] = values;
        return MAX_BUFFERS;
    }
}

/* Moves the column into a node whose children are still zeroed. */
static bergy_status export_node(bg_column *column, struct ArrowArray *array, bergy_error *error) {
    const size_t child_count = column->layout == BG_LAYOUT_MAP ? 1 : column->child_count;
    const size_t child_size = sizeof(struct ArrowArray) + sizeof(struct ArrowArray *);
    exported_array *exported = bg_calloc(1, sizeof *exported + child_count * child_size);
    BG_TRY_ALLOC(exported, error);

    *array = (struct ArrowArray){
        .length = (int64_t)column->length,
        .null_count = (int64_t)(column->layout == BG_LAYOUT_NULL ? column->length : column->null_count),
        .n_buffers = list_buffers(column, exported->buffers),
        .buffers = exported->buffers,
        .n_children = (int64_t)child_count,
        .children = (struct ArrowArray **)(exported->children + child_count),
        .release = release_array,
        .private_data = exported,
    };
    for (size_t i = 0; i < child_count; i++) {
        array->children[i] = &exported->children[i];
    }

    exported->column = *column;
    *column = (bg_column){0};
    return BERGY_OK;
}

static bergy_status export_children(exported_array *exported, bergy_error *error) {
    bg_column *column = &exported->column;
    if (column->layout == BG_LAYOUT_MAP) {
        bg_column entries = {.layout = BG_LAYOUT_STRUCT,
                             .length = column->children[0].length,
                             .children = column->children,
                             .child_count = column->child_count};
        column->children = NULL;
        column->child_count = 0;
        return bg_column_export(&entries, &exported->children[0], error);
    }

    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(bg_column_export(&column->children[i], &exported->children[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_column_export(bg_column *column, struct ArrowArray *array, bergy_error *error) {
    *array = (struct ArrowArray){0};
    bergy_status status = export_node(column, array, error);
    if (status != BERGY_OK) {
        bg_column_release(column);
        return status;
    }

    status = export_children(array->private_data, error);
    if (status != BERGY_OK) {
        release_array(array);
    }
    return status;
}

typedef struct exported_stream {
    bg_batch_source *source;
    bool has_ended;
    bergy_error error;
} exported_stream;

static int errno_of(bergy_status status) {
    switch (status) {
    case BERGY_OK:
        return 0;
    case BERGY_NO_MEMORY:
        return ENOMEM;
    case BERGY_INVALID_ARGUMENT:
    case BERGY_INVALID_DATA:
        return EINVAL;
    case BERGY_UNSUPPORTED:
        return ENOSYS;
    case BERGY_CANCELLED:
        return ECANCELED;
    default:
        return EIO;
    }
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    exported_stream *exported = stream->private_data;
    return errno_of(bg_arrow_field_export(exported->source->schema, schema, &exported->error));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    exported_stream *exported = stream->private_data;
    *array = (struct ArrowArray){0};
    if (exported->error.status != BERGY_OK || exported->has_ended) {
        return errno_of(exported->error.status);
    }

    bg_column batch = {0};
    bergy_status status = exported->source->next(exported->source, &batch, &exported->error);
    exported->has_ended = batch.length == 0;
    if (status == BERGY_OK && !exported->has_ended) {
        status = bg_column_export(&batch, array, &exported->error);
    }
    bg_column_release(&batch);
    exported->error.status = status;
    return errno_of(status);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const exported_stream *exported = stream->private_data;
    return exported->error.status == BERGY_OK ? NULL : exported->error.message;
}

static void release_stream(struct ArrowArrayStream *stream) {
    exported_stream *exported = stream->private_data;
    exported->source->free(exported->source);
    bg_free(exported);
    stream->release = NULL;
}

bergy_status bg_stream_export(bg_batch_source *source, struct ArrowArrayStream *stream, bergy_error *error) {
    *stream = (struct ArrowArrayStream){0};
    exported_stream *exported = bg_calloc(1, sizeof *exported);
    if (!exported) {
        source->free(source);
        return BG_FAIL_MEMORY(error);
    }

    exported->source = source;
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, exported};
    return BERGY_OK;
}

static bergy_status check_open(const struct ArrowArrayStream *stream, bergy_error *error) {
    if (!stream || !stream->release) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the Arrow stream has been released");
    }
    return BERGY_OK;
}

static bergy_status status_of(int code) {
    switch (code) {
    case ENOMEM:
        return BERGY_NO_MEMORY;
    case EINVAL:
        return BERGY_INVALID_DATA;
    case ECANCELED:
        return BERGY_CANCELLED;
    default:
        return BERGY_IO_FAILED;
    }
}

static bergy_status check_result(struct ArrowArrayStream *stream, int code, bergy_error *error) {
    if (code == 0) {
        return BERGY_OK;
    }
    if (stream->get_next == get_next) {
        const exported_stream *exported = stream->private_data;
        return bg_error_copy(error, &exported->error);
    }

    const char *message = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    if (!message) {
        return BG_FAIL(error, status_of(code), "the input stream failed with error number %d", code);
    }
    return BG_FAIL(error, status_of(code), "the input stream failed: %s", message);
}

bergy_status bg_stream_schema(struct ArrowArrayStream *stream, bg_arena *arena, bg_arrow_field *schema,
                              bergy_error *error) {
    struct ArrowSchema foreign = {0};
    BG_TRY(check_open(stream, error));
    BG_TRY(check_result(stream, stream->get_schema(stream, &foreign), error));

    const bergy_status status = bg_arrow_field_import(&foreign, arena, schema, error);
    if (foreign.release) {
        foreign.release(&foreign);
    }
    BG_TRY(status);

    if (schema->type != BG_ARROW_STRUCT) {
        char name[BG_ARROW_TYPE_NAME_SIZE];
        return BG_FAIL(error, BERGY_INVALID_DATA, "the stream holds %s values, not rows of named columns",
                       bg_arrow_field_type_name(schema, name));
    }
    return BERGY_OK;
}

bergy_status bergy_stream_next(struct ArrowArrayStream *stream, struct ArrowArray *batch,
                               bergy_error *error) {
    *batch = (struct ArrowArray){0};
    BG_TRY(check_open(stream, error));
    return check_result(stream, stream->get_next(stream, batch), error);
}
