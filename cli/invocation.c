/* What commands share: their options' values, and opening the catalog and the table. */
#include "command.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t is_interrupted;

void set_error(invocation *call, bergy_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    call->error.status = status;
    (void)vsnprintf(call->error.message, sizeof call->error.message, format, arguments);
    va_end(arguments);
}

bergy_status add_word(invocation *call, word_list *list, const char *word) {
    const char **items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items) {
        return FAIL(call, BERGY_NO_MEMORY, "out of memory");
    }
    items[list->count++] = word;
    list->items = items;
    return BERGY_OK;
}

void *allocate(invocation *call, size_t size) {
    char *memory = calloc(size + 1, 1);
    if (!memory || add_word(call, &call->allocations, memory) != BERGY_OK) {
        free(memory);
        set_error(call, BERGY_NO_MEMORY, "out of memory");
        return NULL;
    }
    return (void *)call->allocations.items[call->allocations.count - 1];
}

const char *option(const invocation *call, option_id id) {
    const word_list *given = &call->options[id];
    return given->count ? given->items[given->count - 1] : NULL;
}

static size_t length_of_item(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++) {
        depth += (text[length] == '(') - (text[length] == ')');
    }
    return length;
}

bergy_status option_list(invocation *call, option_id id, word_list *list) {
    const word_list *given = &call->options[id];
    size_t most = 0;
    for (size_t i = 0; i < given->count; i++) {
        most += strlen(given->items[i]) + 1;
    }
    *list = (word_list){allocate(call, most * sizeof *list->items)};
    char *copy = allocate(call, most);
    if (!list->items || !copy) {
        return BERGY_NO_MEMORY;
    }

    for (size_t i = 0; i < given->count; i++) {
        for (const char *at = given->items[i]; at;) {
            at += strspn(at, " ");
            const size_t length = length_of_item(at);
            size_t kept = length;
            while (kept > 0 && at[kept - 1] == ' ') {
                kept--;
            }
            if (kept == 0) {
                return MISUSE(call, "--%s has an empty item", option_name(id));
            }
            list->items[list->count++] = memcpy(copy, at, kept);
            copy += kept + 1;
            at = at[length] ? at + length + 1 : NULL;
        }
    }
    return BERGY_OK;
}

bergy_status option_number(invocation *call, option_id id, bool *is_given, int64_t *number) {
    const char *text = option(call, id);
    *is_given = text != NULL;
    if (!text) {
        return BERGY_OK;
    }
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (errno || end == text || *end || (id == OPTION_LIMIT && *number < 0)) {
        return MISUSE(call, "--%s is '%s', but must be a whole number", option_name(id), text);
    }
    return BERGY_OK;
}

bergy_status open_catalog(invocation *call) {
    if (option(call, OPTION_WAREHOUSE)) {
        return bergy_catalog_open_folder(option(call, OPTION_WAREHOUSE), NULL, &call->catalog, &call->error);
    }
    if (option(call, OPTION_CATALOG)) {
        return bergy_catalog_load(option(call, OPTION_CATALOG), NULL, &call->catalog, &call->error);
    }
    return bergy_catalog_connect(NULL, NULL, &call->catalog, &call->error);
}

/* A word that could be either is a table's name first, and a path if the catalog has no such table. */
static bergy_status find_table(invocation *call, const char *name) {
    const bool is_on_disk = access(name, F_OK) == 0;
    const bool is_path = strchr(name, '/') && (is_on_disk || !strchr(name, '"'));
    if (!is_path && strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
        TRY(open_catalog(call));
        const bergy_status status = bergy_catalog_load_table(call->catalog, name, &call->table, &call->error);
        if (status != BERGY_NO_SUCH_TABLE || !is_on_disk) {
            return status;
        }
    }
    return bergy_table_open(name, NULL, &call->table, &call->error);
}

bergy_status open_table(invocation *call) {
    TRY(find_table(call, call->operands.items[0]));
    bergy_table_metadata(call->table, &call->metadata);
    return BERGY_OK;
}

void release_invocation(invocation *call) {
    bergy_scan_free(call->scan);
    bergy_filter_free(call->filter);
    bergy_metadata_free(call->metadata);
    bergy_table_free(call->table);
    bergy_catalog_free(call->catalog);
    for (size_t i = 0; i < call->allocations.count; i++) {
        free((void *)call->allocations.items[i]);
    }
    for (size_t id = 0; id < OPTION_COUNT; id++) {
        free(call->options[id].items);
    }
    free(call->allocations.items);
    free(call->operands.items);
}

static void note_interrupt(int number) {
    is_interrupted = number;
}

static bool should_go_on(void *context, const bergy_progress *progress) {
    (void)context;
    (void)progress;
    return !is_interrupted;
}

bergy_monitor watch_for_interrupt(void) {
    /* A second signal ends the program at once. */
    const struct sigaction action = {.sa_handler = note_interrupt,
                                     .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return (bergy_monitor){should_go_on, NULL};
}
