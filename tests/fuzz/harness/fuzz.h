/* What every fuzz target includes. A target takes any bytes, and aborts only at a fault of the library.
 *
 * An input is parts, set apart by FUZZ_SEPARATOR. Its first bytes are often choices, such as a codec.
 * No input can reach the machine: see FUZZ_STAND_IN, and files.c and servers.c. */
#ifndef BG_FUZZ_HARNESS_FUZZ_H
#define BG_FUZZ_HARNESS_FUZZ_H

#include <bergy/bergy.h>

#include "base/properties.h"

#define FUZZ_SEPARATOR "\n%%\n"

#define FUZZ_EACH_TARGET(do_with)                                                                            \
    do_with(avro) do_with(blobs) do_with(catalog_replies) do_with(codecs) do_with(command_line)              \
        do_with(manifests) do_with(metadata) do_with(orc) do_with(parquet) do_with(phrases)                  \
            do_with(store_replies) do_with(tasks) do_with(text)

#define FUZZ_DECLARE_TARGET(name) void fuzz_##name(bg_bytes input);
FUZZ_EACH_TARGET(FUZZ_DECLARE_TARGET)

/* Also replaces the environment, so that the machine's settings play no part. */
void fuzz_choose_target(const char *name);
void fuzz_run(bg_bytes input);
bool fuzz_is_running(void);

/* At the start of a line: calls of `name` from other files go to stand_in_<name>, which may call
 * real_<name>. */
#define FUZZ_STAND_IN(name)                                                                                  \
    __typeof__(name) stand_in_##name __asm__("__wrap_" #name), real_##name __asm__("__real_" #name)

/* The error that the checks below read: pass `&fuzz_error` to the call. */
extern bergy_error fuzz_error;

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);
#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
#define FUZZ_REQUIRE_OK(call) FUZZ_REQUIRE((call) == BERGY_OK)

/* Whether a call succeeded. A failure must say why, and no small input may use up the memory. */
bool fuzz_accepts(bergy_status status);
/* For a call that fills another error. */
bool fuzz_accepts_from(bergy_status status, bergy_error *error);

/* Released after each input. */
bg_arena *fuzz_arena(void);

/* A copy that ends where its memory does, so that the sanitizer sees a read past it. */
bg_bytes fuzz_copy(bg_bytes bytes);

/* Each takes from the front, and gives zero or nothing at the end. */
uint8_t fuzz_take_byte(bg_bytes *input);
bg_bytes fuzz_take_part(bg_bytes *input);
const char *fuzz_take_text(bg_bytes *input);

/* A part that starts with one of these loses that byte, and gets its size as a format has it. So its size may
 * change, and the file stay whole. */
enum {
    FUZZ_AVRO_BYTES = 0xF5,     /* a long before it */
    FUZZ_PARQUET_FOOTER = 0xF6, /* four bytes after it */
    FUZZ_ORC_FOOTER = 0xF7,     /* after it, the postscript's first field, in three bytes */
};

/* All the remaining parts, joined. A seed cuts a file into parts to give each its share of the mutations. */
bg_bytes fuzz_take_rest(bg_bytes *input);

/* A part with a `key=value` on each line. */
bergy_properties fuzz_take_properties(bg_bytes *input);

/* Releases the buffer, which must not have failed. */
bg_bytes fuzz_keep(bg_buffer *buffer);

/* Chooses among the levels of kernels that the CPU has. */
void fuzz_choose_kernels(unsigned choice);

/* Reads every byte. NULL is safe. */
void fuzz_touch(bg_bytes bytes);
void fuzz_touch_text(const char *text);
void fuzz_touch_properties(const bergy_properties *properties);

#endif
