#include "fuzz/harness/fuzz.h"

#include "base/clock.h"
#include "base/resources.h"
#include "fuzz/harness/files.h"
#include "fuzz/harness/servers.h"

#include <stdio.h>
#include <stdlib.h>

/* With the clock stopped, a wait before a retry takes no time. */
#define FROZEN_TIME_MS INT64_C(1800000000000)
#define DESCRIBE_TARGET(name) {#name, fuzz_##name},

static const struct {
    const char *name;
    void (*run)(bg_bytes input);
} TARGETS[] = {FUZZ_EACH_TARGET(DESCRIBE_TARGET)};

typedef struct copy {
    struct copy *older;
    uint8_t bytes[];
} copy;

bergy_error fuzz_error;
static void (*run_target)(bg_bytes input);
static bool is_running;
static bg_arena arena;
static copy *copies;
static volatile uint8_t touched;

void fuzz_choose_target(const char *name) {
    for (size_t i = 0; name && i < BG_COUNT_OF(TARGETS); i++) {
        run_target = strcmp(name, TARGETS[i].name) == 0 ? TARGETS[i].run : run_target;
    }
    if (!run_target) {
        (void)fprintf(stderr, "There is no fuzz target '%s'.\n", name ? name : "");
        exit(EXIT_FAILURE);
    }

    static const char *const variables[][2] = {
        {"AWS_EC2_METADATA_DISABLED", "true"},
        {"NO_GCE_CHECK", "true"},
        {"AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential"},
        {"HADOOP_USER_NAME", "fuzz"}, /* else libc asks its name service */
        {"BERGY_THREADS", "1"}};
    FUZZ_REQUIRE(clearenv() == 0);
    for (size_t i = 0; i < BG_COUNT_OF(variables); i++) {
        FUZZ_REQUIRE(setenv(variables[i][0], variables[i][1], true) == 0);
    }
    FUZZ_REQUIRE_OK(bg_resources_check(&fuzz_error));
}

void fuzz_run(bg_bytes input) {
    bg_clock_freeze(FROZEN_TIME_MS);
    bg_memory_limit_force(256 * BG_MIB);
    fuzz_error = (bergy_error){0};
    is_running = true;
    run_target(input);
    is_running = false;

    fuzz_forget_files();
    fuzz_forget_replies();
    while (copies) {
        copy *older = copies->older;
        free(copies);
        copies = older;
    }
    bg_arena_release(&arena);
}

bool fuzz_is_running(void) {
    return is_running;
}

void fuzz_fail(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: this does not hold: %s\nThe last error: %s\n", file, line, condition,
                  fuzz_error.message);
    abort();
}

bool fuzz_accepts(bergy_status status) {
    return fuzz_accepts_from(status, &fuzz_error);
}

bool fuzz_accepts_from(bergy_status status, bergy_error *error) {
    if (status == BERGY_OK) {
        return true;
    }
    FUZZ_REQUIRE(status != BERGY_NO_MEMORY);
    FUZZ_REQUIRE(error->status == status && error->message[0]);
    /* So that the next failure cannot pass with this one's message. */
    error->status = BERGY_OK;
    return false;
}

bg_arena *fuzz_arena(void) {
    return &arena;
}

bg_bytes fuzz_copy(bg_bytes bytes) {
    copy *made = malloc(sizeof *made + bytes.size);
    FUZZ_REQUIRE(made);
    made->older = copies;
    copies = made;
    if (bytes.data) {
        memcpy(made->bytes, bytes.data, bytes.size);
    }
    return bg_bytes_of(made->bytes, bytes.size);
}

static void pass(bg_bytes *input, size_t size) {
    if (size > 0) {
        *input = bg_bytes_of(input->data + size, input->size - size);
    }
}

uint8_t fuzz_take_byte(bg_bytes *input) {
    const uint8_t byte = input->size ? input->data[0] : 0;
    pass(input, BG_MIN(input->size, 1));
    return byte;
}

bg_bytes fuzz_take_part(bg_bytes *input) {
    const size_t gap = strlen(FUZZ_SEPARATOR);
    const uint8_t *end = input->size ? memmem(input->data, input->size, FUZZ_SEPARATOR, gap) : NULL;
    const bg_bytes part = bg_bytes_of(input->data, end ? (size_t)(end - input->data) : input->size);
    pass(input, part.size + (end ? gap : 0));
    return fuzz_copy(part);
}

const char *fuzz_take_text(bg_bytes *input) {
    const bg_bytes part = fuzz_take_part(input);
    bg_buffer text = {0};
    bg_buffer_append(&text, part.data, strnlen((const char *)part.data, part.size));
    bg_buffer_append_byte(&text, 0);
    return (const char *)fuzz_keep(&text).data;
}

static void append_part(bg_buffer *file, bg_bytes part) {
    const uint8_t mark = part.size ? part.data[0] : 0;
    pass(&part, mark >= FUZZ_AVRO_BYTES && mark <= FUZZ_ORC_FOOTER);
    if (mark == FUZZ_AVRO_BYTES) {
        bg_buffer_append_varint(file, 2 * part.size);
    }
    bg_buffer_append(file, part.data, part.size);
    if (mark == FUZZ_PARQUET_FOOTER) {
        bg_buffer_append(file, &(uint32_t){(uint32_t)part.size}, sizeof(uint32_t));
    } else if (mark == FUZZ_ORC_FOOTER) {
        bg_buffer_append(file, (uint8_t[]){1 << 3, (uint8_t)(part.size | 0x80), (uint8_t)(part.size >> 7)},
                         3);
    }
}

bg_bytes fuzz_take_rest(bg_bytes *input) {
    bg_buffer joined = {0};
    while (input->size > 0) {
        append_part(&joined, fuzz_take_part(input));
    }
    return fuzz_keep(&joined);
}

bergy_properties fuzz_take_properties(bg_bytes *input) {
    bergy_properties properties = {0};
    for (char *rest = (char *)fuzz_take_text(input); rest;) {
        char *value = strsep(&rest, "\n");
        const char *key = strsep(&value, "=");
        FUZZ_REQUIRE(!value || bg_properties_set(&properties, &arena, key, value));
    }
    return properties;
}

bg_bytes fuzz_keep(bg_buffer *buffer) {
    FUZZ_REQUIRE(!buffer->failed);
    const bg_bytes kept = fuzz_copy(bg_buffer_bytes(buffer));
    bg_buffer_release(buffer);
    return kept;
}

void fuzz_choose_kernels(unsigned choice) {
    bg_simd level = (bg_simd)(choice % (BG_SIMD_AVX512 + 1));
    while (!bg_simd_force(level)) {
        level--;
    }
}

void fuzz_touch(bg_bytes bytes) {
    uint8_t sum = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        sum ^= bytes.data[i];
    }
    touched = sum;
}

void fuzz_touch_text(const char *text) {
    touched = text ? (uint8_t)strlen(text) : 0;
}

void fuzz_touch_properties(const bergy_properties *properties) {
    for (size_t i = 0; i < bergy_properties_count(properties); i++) {
        fuzz_touch_text(properties->items[i].key);
        fuzz_touch_text(properties->items[i].value);
    }
}
