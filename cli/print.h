/* Printing reports. A stream remembers a failed write, so that is checked once, at the end of the run. */
#ifndef BERGY_CLI_PRINT_H
#define BERGY_CLI_PRINT_H

#include "terminal.h"

#include <bergy/bergy.h>

__attribute__((format(printf, 2, 3))) void print_to(FILE *to, const char *format, ...);
#define print(...) print_to(stdout, __VA_ARGS__)

/* Text from a table, whose control characters must not reach the terminal. */
void print_escaped(FILE *to, const char *text);
/* These escape it too. */
void print_styled(FILE *to, style look, const char *text);
/* On a line of its own, after an empty one. */
void print_heading(FILE *to, const char *heading);
/* In exactly so many columns. */
void print_fitted(FILE *to, const char *text, size_t width);
/* From the column `indent`, where the line has got to, through the line's end. A terminal gets more lines
 * that start there. */
void print_wrapped(FILE *to, size_t indent, const char *text);
size_t text_width(const char *text);
/* Whether nothing in it needs an escape. */
bool is_printable(const char *text);

/* Short texts, returned by value: use them within one expression, as in spell_count(n).text. */
typedef struct spelled {
    char text[48];
} spelled;

__attribute__((format(printf, 1, 2))) spelled spell(const char *format, ...);
spelled spell_escaped(const char *text);
/* A name as an argument of `print`. A script may pass on one that it found in a catalog. */
#define ESCAPED(name) (is_printable(name) ? (name) : spell_escaped(name).text)
/* Such as "950" or "1.2M". */
spelled spell_roughly(double count);
/* Such as "40 s" or "3 min". */
spelled spell_duration(double seconds);
spelled spell_count(int64_t count);
spelled spell_size(int64_t bytes);
spelled spell_time(int64_t epoch_ms);
/* Such as "1 file" or "1,200 files". */
spelled spell_amount(int64_t count, const char *noun);

/* One JSON document on standard output. `key` is NULL outside objects. */
void json_open(const char *key, char bracket);
void json_close(char bracket);
/* NULL is null. */
void json_text(const char *key, const char *text);
void json_integer(const char *key, int64_t number);
#define JSON_COUNT(report, member) json_integer(#member, (report)->member)
void json_real(const char *key, double number);
/* Text that is JSON already, such as true. */
void json_raw(const char *key, const char *json);
void json_names(const char *key, const bergy_names *names);
void json_properties(const char *key, const bergy_properties *properties);

#endif
