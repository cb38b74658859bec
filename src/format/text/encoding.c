/* Finding a text file's encoding, and decoding it piece by piece. */
#include "format/text/records.h"

#include "base/text.h"

#define PIECE_SIZE (256 * BG_KIB)
#define LONGEST_CODE_POINT 4
#define FIRST_SPECIAL_OF_1252 0x80U

/* Elsewhere, Windows-1252's bytes are their own code points. */
static const uint16_t specials_of_1252[] = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178,
};

static const struct {
    const char *magic;
    const char *what;
} other_formats[] = {
    {"PK\x03\x04", "a zip archive or a spreadsheet workbook; unpack it, or save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "a spreadsheet workbook; save the sheet as CSV"},
    {"\x1F\x8B", "compressed with gzip; decompress it first"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; decompress it first"},
    {"Obj\x01", "an Avro file, and only CSV and Parquet are read"},
    {"{\"", "JSON, and only CSV and Parquet are read"},
    {"[{", "JSON, and only CSV and Parquet are read"},
    {"[\n", "JSON, and only CSV and Parquet are read"},
};

const char *bg_encoding_name(bg_encoding encoding) {
    static const char *const names[] = {"UTF-8", "UTF-16", "UTF-16", "Windows-1252"};
    return names[encoding];
}

/* Keeps what the buffer holds, and reads at least as much again. */
static bergy_status read_piece(bg_input *input, int64_t *offset, size_t at_least, bg_buffer *to,
                               bergy_error *error) {
    const size_t size = BG_MIN(BG_MAX(at_least, PIECE_SIZE), (size_t)(input->size - *offset));
    uint8_t *end = bg_buffer_reserve(to, size);
    BG_TRY_ALLOC(end, error);
    BG_TRY(bg_input_read(input, *offset, size, end, error));
    *offset += (int64_t)size;
    to->size += size;
    return BERGY_OK;
}

static void drop_front(bg_buffer *buffer, size_t size) {
    if (size > 0) {
        buffer->size -= size;
        memmove(buffer->data, buffer->data + size, buffer->size);
    }
}

static bergy_status judge_start(bg_bytes start, bg_encoding *encoding, bergy_error *error) {
    for (size_t i = 0; i < BG_COUNT_OF(other_formats); i++) {
        if (bg_bytes_starts_with(start, bg_bytes_of_text(other_formats[i].magic))) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "it is %s", other_formats[i].what);
        }
    }
    if (start.size < 2) {
        return BERGY_OK;
    }
    if (bg_bytes_starts_with(start, bg_bytes_of_text("\xFF\xFE")) || (start.data[0] && !start.data[1])) {
        *encoding = BG_ENCODING_UTF16_LITTLE;
    } else if (bg_bytes_starts_with(start, bg_bytes_of_text("\xFE\xFF")) ||
               (!start.data[0] && start.data[1])) {
        *encoding = BG_ENCODING_UTF16_BIG;
    }
    return BERGY_OK;
}

typedef struct byte_census {
    bool has_utf8; /* beyond ASCII */
    bool has_other;
} byte_census;

/* Returns how many bytes it judged: all, but for a code point that the next piece may complete. */
static size_t count_bytes(bg_bytes piece, bool is_last, byte_census *census) {
    const size_t end = is_last ? piece.size : piece.size - LONGEST_CODE_POINT;
    size_t at = 0;
    while (at < end) {
        uint32_t point;
        const bool is_ascii = piece.data[at] < 0x80;
        const size_t size =
            is_ascii ? 1 : bg_utf8_decode(bg_bytes_of(piece.data + at, piece.size - at), &point);
        census->has_utf8 |= size > 1;
        census->has_other |= size == 0;
        at += BG_MAX(size, 1);
    }
    return at;
}

static bergy_status detect(bg_input *input, bg_buffer *piece, bg_encoding *encoding, bergy_error *error) {
    int64_t offset = 0;
    BG_TRY(read_piece(input, &offset, 0, piece, error));
    BG_TRY(judge_start(bg_buffer_bytes(piece), encoding, error));
    if (*encoding != BG_ENCODING_UTF8) {
        return BERGY_OK;
    }

    byte_census census = {0};
    while (piece->size > 0) {
        if (memchr(piece->data, 0, piece->size)) {
            return BG_FAIL(error, BERGY_INVALID_DATA,
                           "it holds zero bytes, so it is neither CSV nor Parquet");
        }
        drop_front(piece, count_bytes(bg_buffer_bytes(piece), offset == input->size, &census));
        BG_TRY(read_piece(input, &offset, 0, piece, error));
    }
    if (census.has_utf8 && census.has_other) {
        return BG_FAIL(error, BERGY_INVALID_DATA,
                       "it mixes UTF-8 with another encoding; convert it to UTF-8");
    }
    *encoding = census.has_other ? BG_ENCODING_WINDOWS_1252 : BG_ENCODING_UTF8;
    return BERGY_OK;
}

bergy_status bg_detect_encoding(bg_input *input, bg_encoding *encoding, bergy_error *error) {
    bg_buffer piece = {0};
    *encoding = BG_ENCODING_UTF8;
    const bergy_status status = detect(input, &piece, encoding, error);
    bg_buffer_release(&piece);
    return status;
}

static uint32_t unit_at(const bg_record_reader *reader, size_t at) {
    const uint8_t *bytes = reader->undecoded.data + at;
    const bool is_big = reader->encoding == BG_ENCODING_UTF16_BIG;
    return (uint32_t)bytes[!is_big] << 8 | bytes[is_big];
}

static bergy_status decode_utf16(bg_record_reader *reader, bergy_error *error) {
    const size_t size = reader->undecoded.size;
    size_t at = 0;
    for (; at + 2 <= size; at += 2) {
        uint32_t point = unit_at(reader, at);
        if (point >= BG_FIRST_HIGH_SURROGATE && point <= BG_LAST_SURROGATE) {
            if (at + 4 > size || !bg_join_surrogates(point, unit_at(reader, at + 2), &point)) {
                break;
            }
            at += 2;
        }
        bg_append_code_point(&reader->window, point);
    }

    drop_front(&reader->undecoded, at);
    if (reader->undecoded.size >= (reader->offset == reader->input->size ? 1 : LONGEST_CODE_POINT)) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "it starts as UTF-16, but is cut off or damaged");
    }
    return BERGY_OK;
}

static void decode_1252(bg_record_reader *reader) {
    for (size_t i = 0; i < reader->undecoded.size; i++) {
        const uint32_t byte = reader->undecoded.data[i];
        const bool is_special = byte - FIRST_SPECIAL_OF_1252 < BG_COUNT_OF(specials_of_1252);
        bg_append_code_point(&reader->window,
                             is_special ? specials_of_1252[byte - FIRST_SPECIAL_OF_1252] : byte);
    }
    reader->undecoded.size = 0;
}

bergy_status bg_record_reader_fill(bg_record_reader *reader, bergy_error *error) {
    const bool is_first = reader->offset == 0;
    drop_front(&reader->window, reader->position);
    reader->position = 0;

    bg_buffer *target = reader->encoding == BG_ENCODING_UTF8 ? &reader->window : &reader->undecoded;
    BG_TRY(read_piece(reader->input, &reader->offset, reader->window.size, target, error));
    if (reader->encoding == BG_ENCODING_WINDOWS_1252) {
        decode_1252(reader);
    } else if (reader->encoding != BG_ENCODING_UTF8) {
        BG_TRY(decode_utf16(reader, error));
    }

    if (is_first &&
        bg_bytes_starts_with(bg_buffer_bytes(&reader->window), bg_bytes_of_text(BG_BYTE_ORDER_MARK))) {
        reader->position = strlen(BG_BYTE_ORDER_MARK);
    }
    return bg_buffer_check(&reader->window, error);
}
