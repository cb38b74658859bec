#include "column/foreign.h"

/* With no larger value in a dictionary, its average serves as the weight of a row. */
#define SMALL_VALUE_SIZE 256

static int64_t buffer_count(const bg_arrow_field *type) {
    const bool is_view = type->form == BG_FORM_VIEW || type->form == BG_FORM_LARGE_VIEW;
    switch (type->type) {
    case BG_ARROW_NULL:
    case BG_ARROW_RUN_END:
        return 0;
    case BG_ARROW_STRUCT:
        return 1;
    case BG_ARROW_LIST:
        return type->form == BG_FORM_FIXED_SIZE ? 1 : 2 + is_view;
    case BG_ARROW_STRING:
    case BG_ARROW_BINARY:
        return 3;
    default:
        return 2;
    }
}

static bool has_buffers(const bg_arrow_field *type, const struct ArrowArray *array) {
    if (array->n_buffers < buffer_count(type) || (array->n_buffers && !array->buffers)) {
        return false;
    }
    if (array->length == 0 || buffer_count(type) < 2 || (type->type == BG_ARROW_FIXED && type->width == 0)) {
        return true;
    }
    const bool has_sizes = type->type == BG_ARROW_LIST
                               ? buffer_count(type) > 2
                               : type->form == BG_FORM_VIEW && array->n_buffers > BG_VIEW_OTHER_BUFFERS;
    return array->buffers[1] && (!has_sizes || array->buffers[array->n_buffers - 1]);
}

static bool has_shape(const bg_arrow_field *type, const struct ArrowArray *array) {
    if (!array || array->length < 0 || array->offset < 0 || !has_buffers(type, array) ||
        (type->type == BG_ARROW_DICTIONARY) != (array->dictionary != NULL)) {
        return false;
    }
    if (type->type == BG_ARROW_DICTIONARY) {
        return has_shape(&type->children[1], array->dictionary);
    }
    if (type->type == BG_ARROW_MAP) {
        const bg_arrow_field entries = {
            .type = BG_ARROW_STRUCT, .children = type->children, .child_count = 2};
        return array->n_children == 1 && has_shape(&entries, array->children[0]);
    }

    bool is_sound = array->n_children == (int64_t)type->child_count;
    for (size_t i = 0; is_sound && i < type->child_count; i++) {
        is_sound = has_shape(&type->children[i], array->children[i]);
    }
    return is_sound;
}

static void destroy(bg_block *block) {
    bg_foreign *foreign = (bg_foreign *)block;
    foreign->array.release(&foreign->array);
    bg_free(foreign);
}

bergy_status bg_foreign_adopt(const bg_arrow_field *type, struct ArrowArray *array, bg_foreign **foreign,
                              bergy_error *error) {
    if (!has_shape(type, array)) {
        array->release(array);
        return BG_FAIL(error, BERGY_INVALID_DATA,
                       "a batch does not have the columns and types of its stream's schema");
    }

    *foreign = bg_malloc(sizeof **foreign);
    if (!*foreign) {
        array->release(array);
        return BG_FAIL_MEMORY(error);
    }
    **foreign = (bg_foreign){{.references = 1, .destroy = destroy}, *array};
    array->release = NULL;
    return BERGY_OK;
}

bg_range bg_foreign_items(const bg_arrow_field *type, const struct ArrowArray *array, size_t slot) {
    if (type->form == BG_FORM_FIXED_SIZE) {
        return (bg_range){slot * type->width, type->width};
    }

    const size_t width = bg_form_offset_width(type->form);
    const size_t start = bg_foreign_index(array->buffers[1], width, true, slot);
    if (type->form == BG_FORM_VIEW || type->form == BG_FORM_LARGE_VIEW) {
        return (bg_range){start, bg_foreign_index(array->buffers[2], width, true, slot)};
    }
    return (bg_range){start, bg_foreign_index(array->buffers[1], width, true, slot + 1) - start};
}

static size_t run_end(const bg_arrow_field *type, const struct ArrowArray *ends, size_t run) {
    return bg_foreign_index(ends->buffers[1], type->children[0].width, true, (size_t)ends->offset + run);
}

size_t bg_foreign_code(const bg_arrow_field *type, const struct ArrowArray *array, size_t slot,
                       size_t guess) {
    if (array->dictionary) {
        return bg_foreign_index(array->buffers[1], type->children[0].width,
                                type->children[0].type == BG_ARROW_INT, slot);
    }

    const struct ArrowArray *ends = array->children[0];
    size_t low = 0;
    size_t high = (size_t)ends->length;
    if (guess < high && slot < run_end(type, ends, guess) &&
        (guess == 0 || slot >= run_end(type, ends, guess - 1))) {
        return guess;
    }
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (run_end(type, ends, middle) <= slot) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < (size_t)ends->length ? low : SIZE_MAX;
}

/* From the first slot's start to the last one's end, for the forms whose items follow each other. */
static bg_range covered_items(const bg_arrow_field *type, const struct ArrowArray *array, bg_range slots) {
    const bg_range first = bg_foreign_items(type, array, slots.start);
    const bg_range last = bg_foreign_items(type, array, slots.start + slots.count - 1);
    const size_t end = last.start + last.count;
    return (bg_range){first.start, end >= first.start && end <= SIZE_MAX / 4 ? end - first.start : 0};
}

static size_t weigh_views(const struct ArrowArray *array, bg_range slots) {
    if (array->n_buffers == BG_VIEW_OTHER_BUFFERS) {
        return slots.count * BG_VIEW_INLINE_SIZE / 2;
    }

    const bg_view *views = array->buffers[1];
    const uint8_t *validity = bg_foreign_validity(array);
    size_t weight = 0;
    for (size_t slot = slots.start; slot < slots.start + slots.count; slot++) {
        weight += !validity || bg_bit(validity, slot) ? views[slot].size : 0;
    }
    return weight;
}

static size_t weigh_lists(const bg_arrow_field *type, const struct ArrowArray *array, bg_range slots) {
    const bg_arrow_field entries = {.type = BG_ARROW_STRUCT, .children = type->children, .child_count = 2};
    const bg_arrow_field *item_type = type->type == BG_ARROW_MAP ? &entries : type->children;
    if (type->form != BG_FORM_VIEW && type->form != BG_FORM_LARGE_VIEW) {
        const bg_range items = covered_items(type, array, slots);
        return bg_foreign_weight(item_type, array->children[0], items.start, items.count);
    }

    size_t weight = 0;
    for (size_t slot = slots.start; slot < slots.start + slots.count; slot++) {
        const bg_range items = bg_foreign_items(type, array, slot);
        weight += bg_foreign_weight(item_type, array->children[0], items.start, items.count);
    }
    return weight;
}

static size_t weigh_coded(const bg_arrow_field *type, const struct ArrowArray *array, bg_range slots) {
    const struct ArrowArray *values = bg_foreign_coded_values(array);
    const size_t value_count = (size_t)values->length;
    if (value_count <= slots.count) {
        size_t total = 0;
        size_t largest = 0;
        for (size_t code = 0; code < value_count; code++) {
            const size_t weight = bg_foreign_weight(&type->children[1], values, code, 1);
            total += weight;
            largest = BG_MAX(largest, weight);
        }
        if (largest <= SMALL_VALUE_SIZE) {
            return slots.count * (value_count ? total / value_count : 0);
        }
    }

    size_t weight = 0;
    for (size_t slot = slots.start, code = 0; slot < slots.start + slots.count; slot++) {
        code = bg_foreign_code(type, array, slot, code);
        weight += bg_foreign_weight(&type->children[1], values, code, 1);
    }
    return weight;
}

size_t bg_foreign_weight(const bg_arrow_field *type, const struct ArrowArray *array, size_t start,
                         size_t count) {
    /* Rows that are out of range fail later, when they are imported. */
    if (count == 0 || !bg_foreign_has_rows(array, start, count)) {
        return 0;
    }

    const bg_range slots = {(size_t)array->offset + start, count};
    size_t weight = 0;
    switch (type->type) {
    case BG_ARROW_STRING:
    case BG_ARROW_BINARY:
        weight =
            type->form == BG_FORM_VIEW ? weigh_views(array, slots) : covered_items(type, array, slots).count;
        return weight + count * sizeof(int32_t);
    case BG_ARROW_LIST:
    case BG_ARROW_MAP:
        return weigh_lists(type, array, slots) + count * sizeof(int32_t);
    case BG_ARROW_DICTIONARY:
    case BG_ARROW_RUN_END:
        return weigh_coded(type, array, slots);
    case BG_ARROW_STRUCT:
        for (size_t i = 0; i < type->child_count; i++) {
            weight += bg_foreign_weight(&type->children[i], array->children[i], slots.start, count);
        }
        return weight;
    default:
        return count * BG_MAX(type->width, (size_t)1);
    }
}
