#include "base/alloc.h"
#include "base/buffer.h"
#include "base/number.h"
#include "column/arrow_format.h"

#include <inttypes.h>
#include <stdio.h>

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) {
            schema->children[i]->release(schema->children[i]);
        }
    }
    bg_free(schema->private_data);
    schema->release = NULL;
}

static void append_format(bg_buffer *text, const bg_arrow_field *field, const bg_arrow_format *format) {
    bg_buffer_append_text(text, format->format);
    if (field->type == BG_ARROW_DECIMAL) {
        bg_buffer_append_format(text, "%d,%d", field->precision, field->scale);
        if (field->width != BG_DECIMAL_SIZE) {
            bg_buffer_append_format(text, ",%zu", 8 * field->width);
        }
    } else if (field->type == BG_ARROW_FIXED || field->form == BG_FORM_FIXED_SIZE) {
        bg_buffer_append_format(text, "%zu", field->width);
    } else if (field->type == BG_ARROW_TIMESTAMP && field->zone) {
        bg_buffer_append_text(text, field->zone);
    }
    bg_buffer_append_byte(text, 0);
}

static void append_metadata_item(bg_buffer *metadata, const char *text) {
    const int32_t size = (int32_t)strlen(text);
    bg_buffer_append(metadata, &size, sizeof size);
    bg_buffer_append_text(metadata, text);
}

/* Returns false, and appends nothing, when the field has no metadata. */
static bool append_metadata(bg_buffer *metadata, const bg_arrow_field *field) {
    char id[sizeof "-2147483648"];
    (void)snprintf(id, sizeof id, "%" PRId32, field->field_id);
    const char *extension_metadata = field->extension_metadata ? field->extension_metadata : "";
    const char *const pairs[][2] = {
        {BG_ARROW_KEY_DOC, field->doc},
        {BG_ARROW_KEY_FIELD_ID, field->has_field_id ? id : NULL},
        {BG_ARROW_KEY_EXTENSION, field->extension},
        {BG_ARROW_KEY_EXTENSION_METADATA, field->extension ? extension_metadata : NULL},
    };

    int32_t count = 0;
    for (size_t i = 0; i < BG_COUNT_OF(pairs); i++) {
        count += pairs[i][1] != NULL;
    }
    if (count == 0) {
        return false;
    }

    bg_buffer_append(metadata, &count, sizeof count);
    for (size_t i = 0; i < BG_COUNT_OF(pairs); i++) {
        if (pairs[i][1]) {
            append_metadata_item(metadata, pairs[i][0]);
            append_metadata_item(metadata, pairs[i][1]);
        }
    }
    return true;
}

/* Makes one node, in one allocation, with zeroed children. */
static bergy_status export_node(const bg_arrow_field *field, size_t child_count, struct ArrowSchema *schema,
                                bergy_error *error) {
    const bg_arrow_format *format = bg_arrow_format_of_field(field);
    if (!format) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "column '%s' has no plain Arrow type", field->name);
    }

    bg_buffer text = {0};
    append_format(&text, field, format);
    const size_t name_at = text.size;
    bg_buffer_append_text(&text, field->name ? field->name : "");
    bg_buffer_append_byte(&text, 0);
    const size_t metadata_at = text.size;
    const bool has_metadata = append_metadata(&text, field);

    const size_t children_size = child_count * (sizeof(struct ArrowSchema) + sizeof(struct ArrowSchema *));
    struct ArrowSchema *children = text.failed ? NULL : bg_calloc(1, children_size + text.size);
    if (children) {
        const char *copy = memcpy((char *)children + children_size, text.data, text.size);
        *schema = (struct ArrowSchema){
            .format = copy,
            .name = copy + name_at,
            .metadata = has_metadata ? copy + metadata_at : NULL,
            .flags = field->nullable ? ARROW_FLAG_NULLABLE : 0,
            .n_children = (int64_t)child_count,
            .children = (struct ArrowSchema **)(children + child_count),
            .release = release_schema,
            .private_data = children,
        };
        for (size_t i = 0; i < child_count; i++) {
            schema->children[i] = &children[i];
        }
    }
    bg_buffer_release(&text);
    return children ? BERGY_OK : BG_FAIL_MEMORY(error);
}

bergy_status bg_arrow_field_export(const bg_arrow_field *field, struct ArrowSchema *schema,
                                   bergy_error *error) {
    const bg_arrow_field entries = {.name = "entries",
                                    .type = BG_ARROW_STRUCT,
                                    .children = field->children,
                                    .child_count = field->child_count};
    const bool is_map = field->type == BG_ARROW_MAP;
    const bg_arrow_field *children = is_map ? &entries : field->children;
    const size_t child_count = is_map ? 1 : field->child_count;

    *schema = (struct ArrowSchema){0};
    BG_TRY(export_node(field, child_count, schema, error));
    for (size_t i = 0; i < child_count; i++) {
        const bergy_status status = bg_arrow_field_export(&children[i], schema->children[i], error);
        if (status != BERGY_OK) {
            release_schema(schema);
            return status;
        }
    }
    return BERGY_OK;
}
