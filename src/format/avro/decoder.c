/* The file's schema is compiled to a tree of steps, one for each stored field, in the order of the bytes.
 *
 * Invariants:
 * - Room for rows is made before they are decoded: for records at once, and for items a block at a time.
 *   So only the bytes of strings need a check for room.
 * - Validity starts as ones and booleans as zeros. A null struct fills its children's row too.
 * - A decoding function returns where it stopped, or NULL once it has noted a failure. */
#include "format/avro/decoder.h"

#include "base/number.h"
#include "column/builder.h"
#include "column/mask.h"
#include "format/avro/container.h"
#include "format/decoded_batch.h"

#define NO_BRANCH 0xFFFF
#define CONTINUATION_BITS UINT64_C(0x8080808080808080)

typedef enum operation {
    SKIP_NUMBER,
    SKIP_BYTES,
    SKIP_FIXED,
    SKIP_OTHER,
    READ_BOOLEAN,
    READ_INT,
    READ_LONG,
    READ_SCALED,
    READ_FLOAT,
    READ_FLOAT_AS_DOUBLE,
    READ_DOUBLE,
    READ_BYTES,
    READ_ENUM,
    READ_FIXED,
    READ_DECIMAL,
    READ_STRUCT,
    READ_ITEMS,
} operation;

typedef struct step {
    operation operation;
    /* The bytes that choose a union's branches. */
    uint16_t value_branch;
    uint16_t null_branch;
    uint8_t *values; /* where the pile's bytes are */
    int32_t *offsets;
    size_t used; /* bytes of strings, or items */
    size_t room; /* for bytes of strings */

    const bg_avro_node *node;      /* without its union */
    const bg_planned_field *field; /* NULL when skipped */
    bg_layout layout;
    size_t capacity; /* in rows */
    size_t last_used;
    bg_pile validity_pile;
    bg_pile offsets_pile;
    bg_pile values_pile;

    struct step *children;
    size_t child_count;
} step;

struct bg_avro_decoder {
    bg_arena arena;
    step root;
    size_t row_count;

    const uint8_t *end;
    bergy_status status;
    bergy_error *error;
};

static operation choose_skip(const bg_avro_node *node) {
    switch (node->kind) {
    case BG_AVRO_INT:
    case BG_AVRO_LONG:
    case BG_AVRO_ENUM:
        return SKIP_NUMBER;
    case BG_AVRO_BYTES:
    case BG_AVRO_STRING:
        return SKIP_BYTES;
    case BG_AVRO_FLOAT:
    case BG_AVRO_DOUBLE:
        return SKIP_FIXED;
    default:
        return SKIP_OTHER;
    }
}

static operation choose_read(const bg_avro_node *node, const bg_planned_field *field) {
    const bool is_wide = field->arrow->width == sizeof(int64_t);
    switch (field->arrow->type) {
    case BG_ARROW_BOOLEAN:
        return READ_BOOLEAN;
    case BG_ARROW_FLOAT:
        if (node->kind == BG_AVRO_DOUBLE) {
            return READ_DOUBLE;
        }
        return is_wide ? READ_FLOAT_AS_DOUBLE : READ_FLOAT;
    case BG_ARROW_STRING:
    case BG_ARROW_BINARY:
        return node->kind == BG_AVRO_ENUM ? READ_ENUM : READ_BYTES;
    case BG_ARROW_FIXED:
        return READ_FIXED;
    case BG_ARROW_DECIMAL:
        return READ_DECIMAL;
    case BG_ARROW_STRUCT:
        return READ_STRUCT;
    case BG_ARROW_LIST:
    case BG_ARROW_MAP:
        return READ_ITEMS;
    default:
        if (field->multiplier != field->divisor) {
            return READ_SCALED;
        }
        return is_wide ? READ_LONG : READ_INT;
    }
}

static bergy_status compile(bg_arena *arena, const bg_file_field *stored, const bg_planned_field *field,
                            step *to, bergy_error *error) {
    const bg_avro_node *source = stored->source;
    *to = (step){.value_branch = NO_BRANCH, .null_branch = NO_BRANCH, .node = source, .field = field};
    const bool is_optional = source->kind == BG_AVRO_UNION && !stored->is_union;
    for (size_t i = 0; is_optional && i < source->child_count; i++) {
        const bool is_value =
            to->node == source && (source->children[i].kind != BG_AVRO_NULL || i + 1 == source->child_count);
        *(is_value ? &to->value_branch : &to->null_branch) = (uint16_t)bg_zigzag_encode((int64_t)i);
        to->node = is_value ? &source->children[i] : to->node;
    }
    to->operation = field ? choose_read(to->node, field) : choose_skip(to->node);
    if (!field) {
        return BERGY_OK;
    }

    to->layout = bg_arrow_field_layout(field->arrow);
    to->children = BG_NEW(arena, step, stored->child_count);
    BG_TRY_ALLOC(to->children, error);
    to->child_count = stored->child_count;
    for (size_t i = 0; i < field->arrow->child_count; i++) {
        if (field->children[i].stored) {
            to->children[field->children[i].stored - stored->children].field = &field->children[i];
        }
    }
    for (size_t i = 0; i < to->child_count; i++) {
        BG_TRY(compile(arena, &stored->children[i], to->children[i].field, &to->children[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_avro_decoder_create(const bg_decode_plan *plan, bg_avro_decoder **decoder,
                                    bergy_error *error) {
    *decoder = bg_calloc(1, sizeof **decoder);
    BG_TRY_ALLOC(*decoder, error);
    return compile(&(*decoder)->arena, plan->root.stored, &plan->root, &(*decoder)->root, error);
}

/* Grows a pile to a size. The new bytes are set to `fill`, unless that is negative. */
static bool extend(bg_pile *pile, size_t size, int fill) {
    uint8_t *added = bg_pile_reserve(pile, size - pile->size);
    if (added && fill >= 0) {
        memset(added, fill, size - pile->size);
    }
    pile->size = added ? size : pile->size;
    return added != NULL;
}

static bool make_room(step *column, size_t rows) {
    if (!column->field || (rows <= column->capacity && column->validity_pile.block)) {
        return true;
    }
    rows = BG_MAX(rows, 2 * column->capacity);
    bool has_room = extend(&column->validity_pile, bg_mask_size(rows), UINT8_MAX);
    if (column->layout == BG_LAYOUT_BITS) {
        has_room &= extend(&column->values_pile, bg_mask_size(rows), 0);
    } else if (column->layout == BG_LAYOUT_FIXED) {
        has_room &= extend(&column->values_pile, rows * column->field->arrow->width, -1);
    } else if (column->layout == BG_LAYOUT_BYTES && !column->values_pile.block) {
        column->room = column->last_used + column->last_used / 16;
        has_room &= extend(&column->values_pile, column->room, -1);
    }
    if (bg_layout_has_offsets(column->layout)) {
        has_room &= extend(&column->offsets_pile, (rows + 1) * sizeof(int32_t), -1);
    }
    column->values = bg_pile_data(&column->values_pile);
    column->offsets = bg_pile_data(&column->offsets_pile);
    column->capacity = rows;

    for (size_t i = 0; has_room && i < column->child_count; i++) {
        has_room = make_room(&column->children[i], column->layout == BG_LAYOUT_STRUCT ? rows : 0);
    }
    return has_room;
}

static const uint8_t *fail_damaged(bg_avro_decoder *decoder) {
    decoder->status = bg_avro_fail_damaged(decoder->error);
    return NULL;
}

static const uint8_t *fail_memory(bg_avro_decoder *decoder) {
    decoder->status = BG_FAIL_MEMORY(decoder->error);
    return NULL;
}

static const uint8_t *fail_in(bg_avro_decoder *decoder, const step *column, const char *cause) {
    decoder->status = BG_FAIL(decoder->error, BERGY_CORRUPT, "%s", cause);
    bg_planned_field_blame(column->field, decoder->error);
    return NULL;
}

/* May read, and move, into the padding: the caller checks against the end. */
BG_ALWAYS_INLINE const uint8_t *read_long(const uint8_t *at, int64_t *value) {
    uint64_t word = bg_load_u64(at);
    const uint64_t stops = ~word & CONTINUATION_BITS;
    if (stops == 0) {
        const bool is_whole = bg_varint_read(&at, at + BG_VARINT_MAX_SIZE, &word);
        *value = bg_zigzag_decode(word);
        return is_whole ? at : NULL;
    }
    word &= (stops ^ (stops - 1)) & ~CONTINUATION_BITS;
    word = (word & UINT64_C(0x007F007F007F007F)) | (word & UINT64_C(0x7F007F007F007F00)) >> 1;
    word = (word & UINT64_C(0x00003FFF00003FFF)) | (word & UINT64_C(0x3FFF00003FFF0000)) >> 2;
    word = (word & UINT64_C(0x000000000FFFFFFF)) | (word & UINT64_C(0x0FFFFFFF00000000)) >> 4;
    *value = bg_zigzag_decode(word);
    return at + bg_lowest_bit(stops) / 8 + 1;
}

/* Of a bytes or string. NULL when it runs past the end. */
BG_ALWAYS_INLINE const uint8_t *read_sized(const uint8_t *at, const uint8_t *end, bg_bytes *bytes) {
    int64_t size = *at / 2;
    /* One byte that is neither continued nor negative. */
    at = (*at & 0x81) == 0 ? at + 1 : read_long(at, &size);
    if (!at || size < 0 || size > end - at) {
        return NULL;
    }
    *bytes = bg_bytes_of(at, (size_t)size);
    return at + size;
}

static void fill_null(step *column, size_t row) {
    if (!column->field) {
        return;
    }
    /* Arrow's writers refuse nulls in a required field, even under a null struct. */
    if (column->field->arrow->nullable) {
        column->validity_pile.block->data[row / 8] &= (uint8_t)~(1U << (row % 8));
    }
    if (column->offsets) {
        column->offsets[row + 1] = (int32_t)column->used;
    } else if (column->layout == BG_LAYOUT_FIXED) {
        memset(column->values + row * column->field->arrow->width, 0, column->field->arrow->width);
    }
    for (size_t i = 0; column->layout == BG_LAYOUT_STRUCT && i < column->child_count; i++) {
        fill_null(&column->children[i], row);
    }
}

static const uint8_t *read_null(bg_avro_decoder *decoder, step *column, size_t row, const uint8_t *at) {
    if (*at != column->null_branch) {
        return NULL;
    }
    if (column->field && !column->field->arrow->nullable) {
        return fail_in(decoder, column, BG_NULL_IN_REQUIRED);
    }
    fill_null(column, row);
    return at + 1;
}

static bool grow_bytes(bg_avro_decoder *decoder, step *column, size_t size) {
    decoder->status = bg_check_item_count(column->used + size, decoder->error);
    if (decoder->status != BERGY_OK) {
        return false;
    }
    column->values_pile.size = column->used;
    if (!bg_pile_reserve(&column->values_pile, size)) {
        return fail_memory(decoder) != NULL;
    }
    column->values = column->values_pile.block->data;
    column->room = BG_MIN(column->values_pile.block->size, (size_t)INT32_MAX);
    return true;
}

BG_ALWAYS_INLINE bool add_bytes(bg_avro_decoder *decoder, step *column, size_t row, bg_bytes bytes,
                                size_t readable) {
    const size_t used = column->used;
    if (used + bytes.size > column->room && !grow_bytes(decoder, column, bytes.size)) {
        return false;
    }
    column->used = used + bytes.size;
    column->offsets[row + 1] = (int32_t)(used + bytes.size);
    bg_copy_value(column->values + used, bytes.data, bytes.size, readable);
    return true;
}

static const uint8_t *read_enum(bg_avro_decoder *decoder, step *column, size_t row, const uint8_t *at) {
    int64_t index = 0;
    at = read_long(at, &index);
    if (!at || (uint64_t)index >= column->node->size) {
        return NULL;
    }
    const bg_bytes symbol = column->node->symbols[index];
    return add_bytes(decoder, column, row, symbol, symbol.size) ? at : NULL;
}

/* Of a fixed or bytes. */
static inline const uint8_t *read_binary(const step *column, const uint8_t *at, const uint8_t *end,
                                         bg_bytes *bytes) {
    if (column->node->kind != BG_AVRO_FIXED) {
        return read_sized(at, end, bytes);
    }
    *bytes = bg_bytes_of(at, column->node->size);
    return (int64_t)bytes->size <= end - at ? at + bytes->size : NULL;
}

static const uint8_t *read_fixed(bg_avro_decoder *decoder, step *column, size_t row, const uint8_t *at) {
    bg_bytes bytes = {0};
    at = read_binary(column, at, decoder->end, &bytes);
    if (!at || bytes.size != column->field->arrow->width) {
        return at ? fail_in(decoder, column, BG_OUT_OF_RANGE) : NULL;
    }
    memcpy(column->values + row * bytes.size, bytes.data, bytes.size);
    return at;
}

static inline const uint8_t *read_decimal(bg_avro_decoder *decoder, step *column, size_t row,
                                          const uint8_t *at) {
    bg_bytes bytes = {0};
    at = read_binary(column, at, decoder->end, &bytes);
    bg_int128 value = 0;
    if (at && bytes.size > 0 && bytes.size <= sizeof(int64_t)) {
        value = (int64_t)__builtin_bswap64(bg_load_u64(bytes.data)) >> (64 - 8 * bytes.size);
    } else if (at && !bg_decimal_from_bytes(bytes, &value)) {
        return fail_in(decoder, column, BG_OUT_OF_RANGE);
    }
    memcpy(column->values + row * sizeof value, &value, sizeof value);
    return at;
}

static const uint8_t *read_scaled(bg_avro_decoder *decoder, step *column, size_t row, const uint8_t *at) {
    int64_t value = 0;
    at = read_long(at, &value);
    if (at && !bg_planned_field_scale(column->field, &value)) {
        return fail_in(decoder, column, BG_OUT_OF_RANGE);
    }
    bg_store_u64(column->values + row * sizeof value, (uint64_t)value);
    return at;
}

static const uint8_t *skip_other(const step *column, const uint8_t *at, const uint8_t *end) {
    bg_avro_cursor in = {at, end, at > end};
    if (!in.failed) {
        bg_avro_skip(&in, column->node);
    }
    return in.failed ? NULL : in.at;
}

static const uint8_t *read_rows(bg_avro_decoder *decoder, step *parent, size_t first, size_t count,
                                const uint8_t *at);

static const uint8_t *read_items(bg_avro_decoder *decoder, step *column, size_t row, const uint8_t *at) {
    while (at && at <= decoder->end) {
        bg_avro_cursor in = {at, decoder->end};
        const size_t count = bg_avro_read_item_count(&in, column->node);
        if (count == 0) {
            column->offsets[row + 1] = (int32_t)column->used;
            return in.failed ? NULL : in.at;
        }

        decoder->status = bg_check_item_count(column->used + count, decoder->error);
        if (decoder->status != BERGY_OK) {
            return NULL;
        }
        for (size_t i = 0; i < column->child_count; i++) {
            if (!make_room(&column->children[i], BG_MAX(column->used + count, column->last_used))) {
                return fail_memory(decoder);
            }
        }
        at = read_rows(decoder, column, column->used, count, in.at);
        column->used += count;
    }
    return NULL;
}

BG_ALWAYS_INLINE const uint8_t *read_value(bg_avro_decoder *decoder, step *column, size_t row,
                                           const uint8_t *at, const uint8_t *end) {
    int64_t number = 0;
    float single = 0;
    bg_bytes bytes = {0};
    switch (column->operation) {
    case SKIP_NUMBER:
        return read_long(at, &number);
    case SKIP_BYTES:
        return read_sized(at, end, &bytes);
    case SKIP_FIXED:
        return at + (column->node->kind == BG_AVRO_FLOAT ? sizeof(float) : sizeof(double));
    case SKIP_OTHER:
        return skip_other(column, at, end);
    case READ_BOOLEAN:
        column->values[row / 8] |= (uint8_t)((*at & 1U) << (row % 8));
        return *at <= 1 ? at + 1 : NULL;
    case READ_INT:
        at = read_long(at, &number);
        bg_store_u32(column->values + row * sizeof(int32_t), (uint32_t)number);
        return number == (int32_t)number ? at : NULL;
    case READ_LONG:
        at = read_long(at, &number);
        bg_store_u64(column->values + row * sizeof number, (uint64_t)number);
        return at;
    case READ_SCALED:
        return read_scaled(decoder, column, row, at);
    case READ_FLOAT:
        memcpy(column->values + row * sizeof single, at, sizeof single);
        return at + sizeof single;
    case READ_FLOAT_AS_DOUBLE:
        memcpy(&single, at, sizeof single);
        memcpy(column->values + row * sizeof(double), &(double){single}, sizeof(double));
        return at + sizeof single;
    case READ_DOUBLE:
        memcpy(column->values + row * sizeof(double), at, sizeof(double));
        return at + sizeof(double);
    case READ_BYTES:
        at = read_sized(at, end, &bytes);
        return at && add_bytes(decoder, column, row, bytes, BG_BLOCK_PADDING) ? at : NULL;
    case READ_ENUM:
        return read_enum(decoder, column, row, at);
    case READ_FIXED:
        return read_fixed(decoder, column, row, at);
    case READ_DECIMAL:
        return read_decimal(decoder, column, row, at);
    case READ_STRUCT:
        return read_rows(decoder, column, row, 1, at);
    case READ_ITEMS:
        return read_items(decoder, column, row, at);
    }
    return NULL;
}

/* Reads rows of all the children of a struct, list or map. */
static const uint8_t *read_rows(bg_avro_decoder *decoder, step *parent, size_t first, size_t count,
                                const uint8_t *at) {
    const uint8_t *end = decoder->end;
    step *columns = parent->children;
    const step *columns_end = columns + parent->child_count;
    for (size_t row = first; row < first + count; row++) {
        for (step *column = columns; column < columns_end; column++) {
            const bool is_optional = column->value_branch != NO_BRANCH;
            if (is_optional && *at != column->value_branch) {
                at = read_null(decoder, column, row, at);
            } else {
                at = read_value(decoder, column, row, at + is_optional, end);
            }
            if (!at || at > end) {
                return decoder->status == BERGY_OK ? fail_damaged(decoder) : NULL;
            }
        }
    }
    return at;
}

bergy_status bg_avro_decode(bg_avro_decoder *decoder, bg_avro_cursor *in, size_t count, size_t expected_rows,
                            bergy_error *error) {
    BG_TRY_ALLOC(make_room(&decoder->root, BG_MAX(decoder->row_count + count, expected_rows)), error);
    decoder->end = in->end;
    decoder->error = error;
    const uint8_t *at = read_rows(decoder, &decoder->root, decoder->row_count, count, in->at);
    in->at = at ? at : in->end;
    decoder->row_count += count;
    return decoder->status;
}

static const void *hand_over(bg_pile *pile, bg_block **block) {
    *block = pile->block;
    *pile = (bg_pile){0};
    return *block ? (*block)->data : NULL;
}

static bergy_status take_column(step *from, size_t length, bg_column *column, bergy_error *error) {
    const size_t item_count = from->layout == BG_LAYOUT_STRUCT ? length : from->used;
    if (from->offsets) {
        from->offsets[0] = 0;
    }
    column->layout = from->layout;
    column->length = length;
    column->width = from->layout == BG_LAYOUT_FIXED ? from->field->arrow->width : 0;
    column->validity = hand_over(&from->validity_pile, &column->validity_block);
    column->offsets = hand_over(&from->offsets_pile, &column->offsets_block);
    column->values = hand_over(&from->values_pile, &column->values_block);
    bg_column_count_nulls(column);
    from->last_used = from->used;
    from->used = 0;
    from->capacity = 0;

    const bg_planned_field *field = from->field;
    if (field->parent && from->layout >= BG_LAYOUT_STRUCT) {
        BG_TRY(bg_column_add_children(column, field->arrow->child_count, error));
        BG_TRY(bg_decoded_column_add_constants(field, column, error));
    }
    for (size_t i = 0; i < from->child_count; i++) {
        step *child = &from->children[i];
        if (child->field) {
            BG_TRY(take_column(child, item_count, &column->children[child->field - field->children], error));
        }
    }
    return BERGY_OK;
}

bergy_status bg_avro_decoder_take(bg_avro_decoder *decoder, bg_column *batch, bergy_error *error) {
    const size_t length = decoder->row_count;
    decoder->row_count = 0;
    return take_column(&decoder->root, length, batch, error);
}

static void release_step(step *column) {
    bg_pile_release(&column->validity_pile);
    bg_pile_release(&column->offsets_pile);
    bg_pile_release(&column->values_pile);
    for (size_t i = 0; i < column->child_count; i++) {
        release_step(&column->children[i]);
    }
}

void bg_avro_decoder_free(bg_avro_decoder *decoder) {
    if (decoder) {
        release_step(&decoder->root);
        bg_arena_release(&decoder->arena);
        bg_free(decoder);
    }
}
