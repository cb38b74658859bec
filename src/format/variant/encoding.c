#include "format/variant/encoding.h"

#include "base/calendar.h"
#include "base/number.h"

#define METADATA_VERSION 1
#define METADATA_VERSION_MASK 0x0F
#define METADATA_IS_SORTED 0x10
#define METADATA_WIDTH_SHIFT 6

/* A value's first byte has its basic type in the low bits, and a header above them. */
enum {
    BASIC_PRIMITIVE,
    BASIC_SHORT_STRING,
    BASIC_OBJECT,
    BASIC_ARRAY,
};
#define BASIC_BITS 2
#define BASIC_MASK 3U
#define LONGEST_SHORT_STRING 63
/* A container's header has the width of offsets, then in an object that of ids, then whether it is large. */
#define WIDTH_BITS 2
#define WIDTH_MASK 3U

static const uint8_t CONTENT_SIZES[BG_VARIANT_OBJECT] = {
    [BG_VARIANT_INT8] = 1,         [BG_VARIANT_INT16] = 2,      [BG_VARIANT_INT32] = 4,
    [BG_VARIANT_INT64] = 8,        [BG_VARIANT_DOUBLE] = 8,     [BG_VARIANT_DECIMAL4] = 4,
    [BG_VARIANT_DECIMAL8] = 8,     [BG_VARIANT_DECIMAL16] = 16, [BG_VARIANT_DATE] = 4,
    [BG_VARIANT_TIMESTAMPTZ] = 8,  [BG_VARIANT_TIMESTAMP] = 8,  [BG_VARIANT_FLOAT] = 4,
    [BG_VARIANT_TIME] = 8,         [BG_VARIANT_UUID] = 16,      [BG_VARIANT_TIMESTAMPTZ_NS] = 8,
    [BG_VARIANT_TIMESTAMP_NS] = 8,
};

static size_t number_at(bg_variant_numbers numbers, size_t index) {
    const uint8_t *from = numbers.data + index * numbers.width;
    size_t number = 0;
    for (size_t byte = 0; byte < numbers.width; byte++) {
        number |= (size_t)from[byte] << (8 * byte);
    }
    return number;
}

/* These two take from the start of `rest`, and return false when it is too short. */
static bool take_numbers(bg_bytes *rest, size_t width, size_t count, bg_variant_numbers *numbers) {
    *numbers = (bg_variant_numbers){rest->data, width};
    return bg_bytes_take(rest, width * count, &(bg_bytes){0});
}

static bool take_number(bg_bytes *rest, size_t width, size_t *number) {
    bg_variant_numbers numbers;
    const bool fits = take_numbers(rest, width, 1, &numbers);
    *number = fits ? number_at(numbers, 0) : 0;
    return fits;
}

bergy_status bg_variant_names_open(bg_bytes metadata, bg_variant_names *names, bergy_error *error) {
    *names = (bg_variant_names){0};
    size_t header;
    if (!take_number(&metadata, 1, &header)) {
        return BG_FAIL_DAMAGED_VARIANT(error, "its metadata is empty");
    }
    if ((header & METADATA_VERSION_MASK) != METADATA_VERSION) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "a variant has encoding version %zu, and only 1 is supported",
                       header & METADATA_VERSION_MASK);
    }

    /* Some writers give an empty dictionary no offset. */
    const size_t width = (header >> METADATA_WIDTH_SHIFT) + 1;
    if (!take_number(&metadata, width, &names->count) ||
        (names->count > 0 && !take_numbers(&metadata, width, names->count + 1, &names->offsets))) {
        return BG_FAIL_DAMAGED_VARIANT(error, "its metadata is cut off");
    }
    names->is_sorted = header & METADATA_IS_SORTED;
    names->text = metadata;
    return BERGY_OK;
}

bergy_status bg_variant_name(const bg_variant_names *names, size_t id, bg_bytes *name, bergy_error *error) {
    if (id >= names->count) {
        return BG_FAIL_DAMAGED_VARIANT(error, "its metadata has no name for a field");
    }
    const size_t start = number_at(names->offsets, id);
    const size_t end = number_at(names->offsets, id + 1);
    if (start > end || end > names->text.size) {
        return BG_FAIL_DAMAGED_VARIANT(error, "a name lies outside its metadata");
    }
    *name = bg_bytes_of(names->text.data + start, end - start);
    return BERGY_OK;
}

bergy_status bg_variant_find_name(const bg_variant_names *names, bg_bytes name, size_t *id,
                                  bergy_error *error) {
    bg_bytes found;
    for (size_t low = 0, high = names->is_sorted ? names->count : 0; low < high;) {
        *id = low + (high - low) / 2;
        BG_TRY(bg_variant_name(names, *id, &found, error));
        const int order = bg_bytes_compare(found, name);
        if (order == 0) {
            return BERGY_OK;
        }
        low = order < 0 ? *id + 1 : low;
        high = order < 0 ? high : *id;
    }

    /* Also for sorted names, since Java sorts them by their UTF-16 units. */
    for (*id = 0; *id < names->count; ++*id) {
        BG_TRY(bg_variant_name(names, *id, &found, error));
        if (bg_bytes_equal(found, name)) {
            return BERGY_OK;
        }
    }
    return BG_FAIL(error, BERGY_CORRUPT, "a variant is damaged: its metadata lacks the name '%.*s'",
                   BG_SHOW(name));
}

static bool has_length(bg_variant_type type) {
    return type == BG_VARIANT_STRING || type == BG_VARIANT_BINARY;
}

static bool take_primitive(bg_bytes *rest, bg_variant *value) {
    size_t size = CONTENT_SIZES[value->type];
    size_t scale = 0;
    const bool fits = (!has_length(value->type) || take_number(rest, sizeof(uint32_t), &size)) &&
                      (!bg_variant_is_decimal(value->type) || take_number(rest, 1, &scale));
    value->scale = (int)scale;
    return fits && bg_bytes_take(rest, size, &value->content);
}

static bool take_container(bg_bytes *rest, size_t header, bg_variant *value) {
    const bool is_object = value->type == BG_VARIANT_OBJECT;
    const size_t id_width = is_object ? ((header >> WIDTH_BITS) & WIDTH_MASK) + 1 : 0;
    const bool is_large = (header >> (is_object ? 2 * WIDTH_BITS : WIDTH_BITS)) & 1;

    return take_number(rest, is_large ? sizeof(uint32_t) : 1, &value->member_count) &&
           take_numbers(rest, id_width, value->member_count, &value->ids) &&
           take_numbers(rest, (header & WIDTH_MASK) + 1, value->member_count + 1, &value->offsets) &&
           bg_bytes_take(rest, number_at(value->offsets, value->member_count), &value->content);
}

bergy_status bg_variant_open(bg_bytes bytes, bg_variant *value, bergy_error *error) {
    *value = (bg_variant){0};
    bg_bytes rest = bytes;
    size_t first;
    if (!take_number(&rest, 1, &first)) {
        return BG_FAIL_DAMAGED_VARIANT(error, "a value is empty");
    }

    const size_t basic = first & BASIC_MASK;
    const size_t header = first >> BASIC_BITS;
    bool fits;
    if (basic == BASIC_SHORT_STRING) {
        value->type = BG_VARIANT_STRING;
        fits = bg_bytes_take(&rest, header, &value->content);
    } else if (basic != BASIC_PRIMITIVE) {
        value->type = basic == BASIC_OBJECT ? BG_VARIANT_OBJECT : BG_VARIANT_ARRAY;
        fits = take_container(&rest, header, value);
    } else if (header < BG_VARIANT_OBJECT) {
        value->type = (bg_variant_type)header;
        fits = take_primitive(&rest, value);
    } else {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "a variant holds a value of the unknown type %zu", header);
    }

    if (!fits || value->scale > BG_MAX_DECIMAL_PRECISION) {
        return BG_FAIL_DAMAGED_VARIANT(error, fits ? "a decimal's scale is above 38" : "a value is cut off");
    }
    if (value->type == BG_VARIANT_TIME && bg_load_u64(value->content.data) >= (uint64_t)BG_MICROS_PER_DAY) {
        return BG_FAIL_DAMAGED_VARIANT(error, "it holds a time outside the day");
    }
    value->encoded = bg_bytes_of(bytes.data, bytes.size - rest.size);
    value->unclaimed = value->content.size;
    return BERGY_OK;
}

bergy_status bg_variant_take_member(bg_variant *parent, size_t index, bg_variant *member,
                                    bergy_error *error) {
    const size_t start = number_at(parent->offsets, index);
    if (start > parent->content.size) {
        return BG_FAIL_DAMAGED_VARIANT(error, "a member lies outside its object or array");
    }
    BG_TRY(bg_variant_open(bg_bytes_of(parent->content.data + start, parent->content.size - start), member,
                           error));
    if (member->encoded.size > parent->unclaimed) {
        return BG_FAIL_DAMAGED_VARIANT(error, "the members of an object or array overlap");
    }
    parent->unclaimed -= member->encoded.size;
    return BERGY_OK;
}

size_t bg_variant_member_id(const bg_variant *object, size_t index) {
    return number_at(object->ids, index);
}

static uint8_t first_byte(size_t basic, size_t header) {
    return (uint8_t)(basic | header << BASIC_BITS);
}

void bg_variant_append_primitive(bg_buffer *out, bg_variant_type type, int scale, bg_bytes content) {
    if (type == BG_VARIANT_STRING && content.size <= LONGEST_SHORT_STRING) {
        bg_buffer_append_byte(out, first_byte(BASIC_SHORT_STRING, content.size));
    } else {
        bg_buffer_append_byte(out, first_byte(BASIC_PRIMITIVE, type));
        if (has_length(type)) {
            bg_buffer_append(out, &(uint32_t){(uint32_t)content.size}, sizeof(uint32_t));
        } else if (bg_variant_is_decimal(type)) {
            bg_buffer_append_byte(out, (uint8_t)scale);
        }
    }
    bg_buffer_append(out, content.data, has_length(type) ? content.size : CONTENT_SIZES[type]);
}

static size_t width_for(size_t largest) {
    size_t width = 1;
    while (width < sizeof(uint32_t) && largest >> (8 * width)) {
        width++;
    }
    return width;
}

static uint8_t *put_number(uint8_t *to, size_t width, size_t number) {
    for (size_t byte = 0; byte < width; byte++) {
        *to++ = (uint8_t)(number >> (8 * byte));
    }
    return to;
}

void bg_variant_enclose(bg_buffer *out, bg_variant_type type, size_t start, const bg_variant_member *members,
                        size_t count) {
    const bool is_object = type == BG_VARIANT_OBJECT;
    size_t largest_id = 0;
    for (size_t i = 0; i < count; i++) {
        largest_id = BG_MAX(largest_id, members[i].id);
    }
    const size_t content_size = out->size - start;
    const size_t is_large = count > UINT8_MAX;
    const size_t count_width = is_large ? sizeof(uint32_t) : 1;
    const size_t id_width = is_object ? width_for(largest_id) : 0;
    const size_t offset_width = width_for(content_size);

    const size_t head_size = 1 + count_width + count * id_width + (count + 1) * offset_width;
    if (!bg_buffer_reserve(out, head_size)) {
        return;
    }
    uint8_t *to = out->data + start;
    memmove(to + head_size, to, content_size);
    out->size += head_size;

    const size_t above_offsets = is_object ? (is_large << WIDTH_BITS) | (id_width - 1) : is_large;
    *to++ = first_byte(is_object ? BASIC_OBJECT : BASIC_ARRAY,
                       (above_offsets << WIDTH_BITS) | (offset_width - 1));
    to = put_number(to, count_width, count);
    for (size_t i = 0; i < count; i++) {
        to = put_number(to, id_width, members[i].id);
    }
    for (size_t i = 0; i < count; i++) {
        to = put_number(to, offset_width, members[i].start - start);
    }
    put_number(to, offset_width, content_size);
}

void bg_variant_append_names(bg_buffer *out, const bg_bytes *names, size_t count) {
    size_t text_size = 0;
    for (size_t i = 0; i < count; i++) {
        text_size += names[i].size;
    }
    const size_t width = width_for(BG_MAX(text_size, count));
    const size_t head_size = 1 + (count + 2) * width;
    uint8_t *to = bg_buffer_reserve(out, head_size);
    if (!to) {
        return;
    }
    out->size += head_size;

    *to++ = (uint8_t)(METADATA_VERSION | METADATA_IS_SORTED | (width - 1) << METADATA_WIDTH_SHIFT);
    to = put_number(put_number(to, width, count), width, 0);
    for (size_t i = 0, end = 0; i < count; i++) {
        end += names[i].size;
        to = put_number(to, width, end);
    }
    for (size_t i = 0; i < count; i++) {
        bg_buffer_append(out, names[i].data, names[i].size);
    }
}
