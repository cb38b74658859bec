/* Characters as a terminal shows them. */
#include <bergy/text.h>

#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <wchar.h>

#define DELETE 0x7FU
#define LAST_CONTROL 0x9FU
#define FIRST_EMOJI 0x1F300U

static locale_t unicode_locale;

static void load_locale(void) {
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Terminals go by the C library's tables too. What those do not know yet is mostly emoji and ideographs. */
static size_t width_of(uint32_t point) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int width = -1;
    if (pthread_once(&once, load_locale) == 0 && unicode_locale) {
        locale_t before = uselocale(unicode_locale);
        width = wcwidth((wchar_t)point);
        uselocale(before);
    }
    return width >= 0 ? (size_t)width : 1 + (point >= FIRST_EMOJI);
}

/* These break a line, or turn the direction of all that follows. */
static bool disturbs_layout(uint32_t point) {
    return (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
}

size_t bergy_text_glyph(const char *text, size_t size, char shown[BERGY_GLYPH_SIZE], size_t *width) {
    uint32_t point = 0;
    const size_t taken = bg_utf8_decode(bg_bytes_of(text, size), &point);
    if (taken > 0 && point >= ' ' && (point < DELETE || point > LAST_CONTROL) && !disturbs_layout(point)) {
        memcpy(shown, text, taken);
        shown[taken] = '\0';
        *width = point < DELETE ? 1 : width_of(point);
        return taken;
    }

    const int named = bg_index_in("\n\r\t", *text);
    if (named >= 0) {
        (void)snprintf(shown, BERGY_GLYPH_SIZE, "\\%c", "nrt"[named]);
    } else if (taken > 1) {
        (void)snprintf(shown, BERGY_GLYPH_SIZE, "\\u%04x", (uint16_t)point);
    } else {
        (void)snprintf(shown, BERGY_GLYPH_SIZE, "\\x%02x", (uint8_t)*text);
    }
    *width = strlen(shown);
    return BG_MAX(taken, 1);
}
