/* Small binary formats: deletion vectors with their roaring bitmaps, variants, WKB and time zones. The input
 * is a byte that chooses one, and its bytes. */
#include "base/crc32.h"
#include "base/time_zone.h"
#include "format/puffin/deletion_vector.h"
#include "format/variant/check.h"
#include "format/variant/digest.h"
#include "format/variant/to_json.h"
#include "fuzz/harness/files.h"
#include "fuzz/harness/fuzz.h"
#include "spec/arrow_schema.h"
#include "spec/wkb.h"

/* Three of a bitmap's containers. */
#define WINDOW ((size_t)3 << 16)
#define WORD_BITS 64

/* The members in a window, as a mask. */
static uint64_t *members_of(const bg_roaring *set, uint64_t first, size_t count, size_t *member_count) {
    const size_t word_count = (count + WORD_BITS - 1) / WORD_BITS;
    uint64_t *rows = BG_NEW(fuzz_arena(), uint64_t, word_count);
    FUZZ_REQUIRE(rows);
    memset(rows, UINT8_MAX, word_count * sizeof *rows);
    bg_roaring_clear_rows(set, first, count, rows);
    *member_count = 0;
    for (size_t i = 0; i < word_count; i++) {
        rows[i] = ~rows[i];
        *member_count += (size_t)__builtin_popcountll(rows[i]);
    }
    return rows;
}

static void read_roaring(bg_bytes input) {
    const uint64_t first = (uint64_t)fuzz_take_byte(&input) << 32 | (uint64_t)fuzz_take_byte(&input) * 1001;
    const size_t count = WINDOW >> fuzz_take_byte(&input) % 18;
    bg_roaring set = {0};
    bg_roaring again = {0};
    if (fuzz_accepts(bg_roaring_open(input, &set, &fuzz_error))) {
        size_t member_count;
        const uint64_t *rows = members_of(&set, first, count, &member_count);
        FUZZ_REQUIRE(member_count <= set.cardinality);

        bg_buffer written = {0};
        bg_roaring_append(&written, rows, count);
        FUZZ_REQUIRE_OK(bg_roaring_open(fuzz_keep(&written), &again, &fuzz_error));
        FUZZ_REQUIRE(again.cardinality == member_count);
        FUZZ_REQUIRE(memcmp(members_of(&again, 0, count, &member_count), rows, bg_bitmap_size(count)) == 0);
    }
    bg_roaring_release(&again);
    bg_roaring_release(&set);
}

/* The input lacks the checksum. */
static void read_deletion_vector(bg_bytes input) {
    bergy_file file = {.path = "/fuzz/vector", .record_count = fuzz_take_byte(&input)};
    file.content_offset = fuzz_take_byte(&input) - 1;
    const size_t start = BG_MIN((size_t)file.content_offset + sizeof(uint32_t), input.size);
    const uint32_t checksum = __builtin_bswap32(bg_crc32(0, input.data + start, input.size - start));
    bg_buffer puffin = {0};
    bg_buffer_append(&puffin, input.data, input.size);
    bg_buffer_append(&puffin, &checksum, sizeof checksum);
    file.content_size = (int64_t)puffin.size - file.content_offset;
    fuzz_put_file(file.path, fuzz_keep(&puffin));

    bg_deletion_vector vector = {0};
    if (fuzz_accepts(bg_deletion_vector_read(bg_storage_local(), &file, &vector, &fuzz_error))) {
        FUZZ_REQUIRE(vector.positions.cardinality == (uint64_t)file.record_count);
    }
    bg_deletion_vector_release(&vector);
}

static void read_variant(bg_bytes input) {
    const bg_bytes metadata = fuzz_take_part(&input);
    const bg_bytes value = fuzz_take_rest(&input);
    const int32_t ends[][2] = {{0, (int32_t)metadata.size}, {0, (int32_t)value.size}};
    bg_column parts[] = {{BG_LAYOUT_BYTES, .length = 1, .offsets = ends[0], .values = metadata.data},
                         {BG_LAYOUT_BYTES, .length = 1, .offsets = ends[1], .values = value.data}};
    const bool is_sound =
        fuzz_accepts(bg_variants_check(bg_span_of(&parts[0]), bg_span_of(&parts[1]), &fuzz_error));

    bg_buffer json = {0};
    const bool is_printed = fuzz_accepts(bg_variant_put_json(&json, metadata, value, &fuzz_error));
    const bg_bytes text = fuzz_keep(&json);
    FUZZ_REQUIRE(is_printed || !is_sound);
    if (is_sound && text.size < 2 * BG_KIB) {
        const bg_json *root;
        FUZZ_REQUIRE_OK(bg_json_parse(text, fuzz_arena(), &root, &fuzz_error));
    }

    bg_arrow_field type;
    bg_column digests;
    const bg_column variants = {BG_LAYOUT_STRUCT, .length = 1, .children = parts, .child_count = 2};
    const bergy_field field = {.name = "variant", .type = bg_type_of(BG_VARIANT)};
    FUZZ_REQUIRE_OK(bg_field_to_arrow(&field, fuzz_arena(), &type, &fuzz_error));
    FUZZ_REQUIRE_OK(bg_view_variants_as_digests(&type, &variants, fuzz_arena(), &digests, &fuzz_error));
}

static void read_shape(bg_bytes input) {
    static const bg_type TYPES[] = {{BG_GEOMETRY}, {BG_GEOGRAPHY}, {BG_GEOGRAPHY, .algorithm = "karney"}};
    const bg_type *type = &TYPES[fuzz_take_byte(&input) % BG_COUNT_OF(TYPES)];
    bg_extent extent = {0};
    bg_box box;
    if (fuzz_accepts(bg_extent_add(&extent, type, input, &fuzz_error)) && bg_extent_box(&extent, &box)) {
        FUZZ_REQUIRE(bg_boxes_meet(type, &box, &box));
    }
}

static void read_time_zone(bg_bytes input) {
    const bg_bytes name = fuzz_take_part(&input);
    fuzz_put_file("zoneinfo", fuzz_take_rest(&input));
    bg_time_zone zone;
    if (fuzz_accepts(bg_time_zone_load(name, fuzz_arena(), &zone, &fuzz_error))) {
        for (int64_t seconds = 1; seconds < INT64_MAX / 1000000; seconds = seconds * 3 + 1) {
            bg_time_zone_offset(&zone, seconds);
            bg_time_zone_offset(&zone, -seconds);
        }
    }
}

void fuzz_blobs(bg_bytes input) {
    static void (*const READERS[])(bg_bytes) = {read_roaring, read_deletion_vector, read_variant, read_shape,
                                                read_time_zone};
    const size_t choice = fuzz_take_byte(&input) % BG_COUNT_OF(READERS);
    READERS[choice](input);
}
