#include "print.h"

#include "command.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#define BYTES_PER_UNIT 1000.0
#define MILLIS_PER_SECOND 1000

static int json_depth;
static bool json_needs_comma;

void print_to(FILE *to, const char *format, ...) {
    erase_progress();
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(to, format, arguments);
    va_end(arguments);
}

/* Takes glyphs while they fit, and returns their width. `to` may be NULL. */
static size_t put_glyphs(FILE *to, const char *text, size_t size, size_t most_width) {
    size_t total = 0;
    for (size_t at = 0; at < size;) {
        char shown[BERGY_GLYPH_SIZE];
        size_t width;
        at += bergy_text_glyph(text + at, size - at, shown, &width);
        if (width > most_width - total) {
            break;
        }
        total += width;
        if (to) {
            print_to(to, "%s", shown);
        }
    }
    return total;
}

size_t text_width(const char *text) {
    return put_glyphs(NULL, text, strlen(text), SIZE_MAX);
}

bool is_printable(const char *text) {
    for (size_t size = strlen(text), taken; size > 0; text += taken, size -= taken) {
        char shown[BERGY_GLYPH_SIZE];
        size_t width;
        taken = bergy_text_glyph(text, size, shown, &width);
        if (*shown != *text) {
            return false;
        }
    }
    return true;
}

void print_escaped(FILE *to, const char *text) {
    put_glyphs(to, text, strlen(text), SIZE_MAX);
}

void print_styled(FILE *to, style look, const char *text) {
    set_style(to, look);
    print_escaped(to, text);
    set_style(to, PLAIN);
}

void print_heading(FILE *to, const char *heading) {
    print_to(to, "\n");
    print_styled(to, BOLD, heading);
    print_to(to, "\n");
}

void print_fitted(FILE *to, const char *text, size_t width) {
    const char *mark = text_width(text) > width ? drawn(to, "…", "...") : "";
    size_t used = put_glyphs(to, text, strlen(text), width - SMALLER(width, text_width(mark)));
    used += put_glyphs(to, mark, strlen(mark), width - used);
    print_to(to, "%*s", (int)(width - used), "");
}

void print_wrapped(FILE *to, size_t indent, const char *text) {
    const size_t most = is_terminal(to) ? terminal_width(to) : SIZE_MAX;
    for (size_t column = indent; *text;) {
        size_t spaces = strspn(text, " ");
        const size_t size = strcspn(text + spaces, " ");
        const char *word = text + spaces;
        if (column > indent && column + spaces + put_glyphs(NULL, word, size, SIZE_MAX) > most) {
            print_to(to, "\n%*s", (int)indent, "");
            column = indent;
            spaces = 0;
        }
        column += put_glyphs(to, word - spaces, spaces + size, SIZE_MAX);
        text = word + size;
    }
    print_to(to, "\n");
}

spelled spell(const char *format, ...) {
    spelled result = {""};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

spelled spell_escaped(const char *text) {
    spelled result = {""};
    for (size_t size = strlen(text), taken; size > 0; text += taken, size -= taken) {
        char shown[BERGY_GLYPH_SIZE];
        size_t width;
        taken = bergy_text_glyph(text, size, shown, &width);
        result = spell("%s%s", result.text, shown);
    }
    return result;
}

spelled spell_roughly(double count) {
    const char *unit = " kMBT";
    while (count >= 1000 && unit[1]) {
        count /= 1000;
        unit++;
    }
    return *unit == ' ' ? spell("%.0f", count) : spell("%.1f%c", count, *unit);
}

spelled spell_duration(double seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"days", 86400}, {"h", 3600}, {"min", 60}, {"s", 1}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && seconds < 2 * units[unit].seconds) {
        unit++;
    }
    return spell("%" PRId64 " %s", (int64_t)(seconds / units[unit].seconds), units[unit].name);
}

spelled spell_count(int64_t count) {
    return count < 1000 ? spell("%" PRId64, count)
                        : spell("%s,%03d", spell_count(count / 1000).text, (int)(count % 1000));
}

spelled spell_amount(int64_t count, const char *noun) {
    return spell("%s %s%s", spell_count(count).text, noun, count == 1 ? "" : "s");
}

spelled spell_size(int64_t bytes) {
    const char *unit = " kMGTPE";
    double amount = (double)bytes;
    while (amount >= BYTES_PER_UNIT) {
        amount /= BYTES_PER_UNIT;
        unit++;
    }
    return *unit == ' ' ? spell("%" PRId64 " B", bytes) : spell("%.1f %cB", amount, *unit);
}

spelled spell_time(int64_t epoch_ms) {
    const time_t seconds = epoch_ms / MILLIS_PER_SECOND;
    struct tm parts;
    spelled whole;
    if (epoch_ms < 0 || !gmtime_r(&seconds, &parts) ||
        !strftime(whole.text, sizeof whole.text, "%Y-%m-%dT%H:%M:%S", &parts)) {
        return spell("%" PRId64, epoch_ms);
    }
    return spell("%s.%03dZ", whole.text, (int)(epoch_ms % MILLIS_PER_SECOND));
}

static void print_json_string(const char *text) {
    print("\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (strncmp((const char *)at, BERGY_ESCAPED_ZERO, strlen(BERGY_ESCAPED_ZERO)) == 0) {
            print("\\u0000");
            at += strlen(BERGY_ESCAPED_ZERO) - 1;
        } else if (*at < ' ') {
            print("\\u%04x", *at);
        } else {
            print(*at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        }
    }
    print("\"");
}

static void begin_value(const char *key) {
    print("%s", json_needs_comma ? ", " : "");
    json_needs_comma = true;
    if (key) {
        print_json_string(key);
        print(": ");
    }
}

void json_open(const char *key, char bracket) {
    begin_value(key);
    print("%c", bracket);
    json_needs_comma = false;
    json_depth++;
}

void json_close(char bracket) {
    print(--json_depth ? "%c" : "%c\n", bracket);
    json_needs_comma = true;
}

void json_raw(const char *key, const char *json) {
    begin_value(key);
    print("%s", json);
}

void json_text(const char *key, const char *text) {
    json_raw(key, text ? "" : "null");
    if (text) {
        print_json_string(text);
    }
}

void json_integer(const char *key, int64_t number) {
    json_raw(key, spell("%" PRId64, number).text);
}

void json_real(const char *key, double number) {
    json_raw(key, spell("%.15g", number).text);
}

void json_names(const char *key, const bergy_names *names) {
    json_open(key, '[');
    for (size_t i = 0; i < bergy_names_count(names); i++) {
        json_text(NULL, bergy_names_at(names, i));
    }
    json_close(']');
}

void json_properties(const char *key, const bergy_properties *properties) {
    json_open(key, '{');
    for (size_t i = 0; i < bergy_properties_count(properties); i++) {
        json_text(bergy_properties_key_at(properties, i), bergy_properties_value_at(properties, i));
    }
    json_close('}');
}
