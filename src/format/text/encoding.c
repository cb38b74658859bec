#include "format/text/encoding.h"

#include "base/text.h"
#include "format/text/marks.h"

#include <errno.h>

#define WINDOWS_1252 "Windows-1252"
/* Western languages have no words of so many letters beyond ASCII. */
#define FOREIGN_RUN 4

static const struct {
    const char *mark;
    size_t size;
    const char *encoding;
} BYTE_ORDER_MARKS[] = {
    {BG_BYTE_ORDER_MARK, 3, BG_UTF8}, {"\xFF\xFE\0\0", 4, "UTF-32LE"}, {"\0\0\xFE\xFF", 4, "UTF-32BE"},
    {"\xFF\xFE", 2, "UTF-16LE"},      {"\xFE\xFF", 2, "UTF-16BE"},
};

static const char *encoding_of_start(bg_bytes start, const char *given) {
    for (size_t i = 0; i < BG_COUNT_OF(BYTE_ORDER_MARKS); i++) {
        if (bg_bytes_starts_with(start, bg_bytes_of(BYTE_ORDER_MARKS[i].mark, BYTE_ORDER_MARKS[i].size))) {
            return BYTE_ORDER_MARKS[i].encoding;
        }
    }
    if (given) {
        const bg_bytes name = bg_bytes_of_text(given);
        if (bg_equal_ignoring_case(name, "latin-1")) {
            return "ISO-8859-1";
        }
        return bg_equal_ignoring_case(name, BG_UTF8) || bg_equal_ignoring_case(name, "utf8") ? BG_UTF8
                                                                                             : given;
    }
    if (start.size < 2 || !start.data[0] == !start.data[1]) {
        return NULL;
    }
    return start.data[0] ? "UTF-16LE" : "UTF-16BE";
}

typedef struct census {
    size_t utf8_count;  /* of code points beyond ASCII */
    bool has_sure_utf8; /* which text in Windows-1252 never has by chance */
    size_t other_count;
    size_t high_count;
    size_t foreign_count; /* of those, in long runs */
} census;

static census take_census(bg_bytes piece, bool is_last) {
    census found = {0};
    const size_t end = is_last ? piece.size : piece.size - BG_MIN(piece.size, BG_LONGEST_CODE_POINT - 1);
    for (size_t at = 0, run = 0; at < end;) {
        const uint8_t byte = piece.data[at];
        if (byte <= INT8_MAX) {
            at++;
            run = 0;
            continue;
        }
        uint32_t point;
        const size_t size = bg_utf8_decode(bg_bytes_of(piece.data + at, piece.size - at), &point);
        found.utf8_count += size > 0;
        found.has_sure_utf8 |= size > 0 && (byte == 0xC3 || byte == 0xE2);
        found.other_count += size == 0;
        for (const size_t next = at + BG_MAX(size, 1); at < next; at++) {
            found.high_count++;
            run++;
            found.foreign_count += run == FOREIGN_RUN ? FOREIGN_RUN : run > FOREIGN_RUN;
        }
    }
    return found;
}

static bergy_status guess(bg_decoder *decoder, bg_bytes piece, bool is_last, bergy_error *error) {
    const census found = take_census(piece, is_last);
    const bool looks_like_utf8 = found.has_sure_utf8 || found.utf8_count >= BG_MAX(found.other_count, 1);
    if (decoder->is_guessed) {
        /* One chance sequence may be all that a piece has. */
        const bool is_mixed = found.has_sure_utf8 || (looks_like_utf8 && found.utf8_count > 1);
        return is_mixed ? BG_FAIL(error, BERGY_INVALID_DATA, BG_MIXED_ENCODINGS) : BERGY_OK;
    }
    if (!looks_like_utf8 && 2 * found.foreign_count > found.high_count) {
        return BG_FAIL(error, BERGY_INVALID_DATA,
                       "it is not UTF-8, and does not look like " WINDOWS_1252
                       "; name its encoding with --encoding, such as cp1251 or shift_jis");
    }
    decoder->is_guessed = !looks_like_utf8;
    decoder->encoding = looks_like_utf8 ? BG_UTF8 : WINDOWS_1252;
    return BERGY_OK;
}

static bergy_status start_converting(bg_decoder *decoder, bergy_error *error) {
    decoder->converter = iconv_open(BG_UTF8, decoder->encoding);
    if ((intptr_t)decoder->converter == -1) {
        BG_TRY_ALLOC(errno != ENOMEM, error);
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "this system does not know the encoding '%s'",
                       decoder->encoding);
    }
    decoder->converts = true;
    return BERGY_OK;
}

static bergy_status convert(bg_decoder *decoder, bg_pile *text, bool is_last, bergy_error *error) {
    char *from = (char *)decoder->undecoded.data;
    size_t left = decoder->undecoded.size;
    int cause = E2BIG;
    while (cause == E2BIG) {
        size_t room = 2 * left + BG_BLOCK_PADDING;
        char *const start = bg_pile_reserve(text, room);
        char *to = start;
        BG_TRY_ALLOC(start, error);
        cause = iconv(decoder->converter, &from, &left, &to, &room) == SIZE_MAX ? errno : 0;
        /* Some encodings hold a letter back, in case an accent follows. */
        if (cause == 0 && is_last && iconv(decoder->converter, NULL, NULL, &to, &room) == SIZE_MAX) {
            cause = errno;
        }
        text->size += (size_t)(to - start);
    }
    if (cause != 0 && (cause != EINVAL || is_last)) {
        return BG_FAIL(error, BERGY_INVALID_DATA,
                       "it is not valid %s: it is cut off or damaged, or needs another --encoding",
                       decoder->encoding);
    }
    memmove(decoder->undecoded.data, from, left);
    decoder->undecoded.size = left;
    return BERGY_OK;
}

bergy_status bg_decode_piece(bg_decoder *decoder, bg_pile *text, size_t start, bool is_last,
                             bergy_error *error) {
    const bg_bytes piece = bg_bytes_of(text->block->data + start, text->size - start);
    if (!decoder->has_started) {
        decoder->has_started = true;
        decoder->encoding = encoding_of_start(piece, decoder->encoding);
    }
    if ((!decoder->encoding || decoder->is_guessed) && !bg_is_ascii(piece)) {
        BG_TRY(guess(decoder, piece, is_last, error));
    }
    if (!decoder->encoding || strcmp(decoder->encoding, BG_UTF8) == 0) {
        return BERGY_OK;
    }

    BG_TRY(decoder->converts ? BERGY_OK : start_converting(decoder, error));
    bg_buffer_append(&decoder->undecoded, piece.data, piece.size);
    BG_TRY(bg_buffer_check(&decoder->undecoded, error));
    text->size = start;
    return convert(decoder, text, is_last, error);
}

void bg_decoder_release(bg_decoder *decoder) {
    if (decoder->converts) {
        iconv_close(decoder->converter);
    }
    bg_buffer_release(&decoder->undecoded);
    *decoder = (bg_decoder){0};
}

size_t bg_valid_utf8_size(bg_bytes text) {
    if (bg_utf8_is_valid(text)) {
        return text.size;
    }
    size_t at = 0;
    for (size_t size = 1; size > 0 && at < text.size; at += size) {
        size = bg_utf8_decode(bg_bytes_of(text.data + at, text.size - at), &(uint32_t){0});
    }
    return at;
}
