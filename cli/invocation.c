/* What commands share: memory for the run, and opening the catalog and the table. */
#include "command.h"
#include "print.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NANOS_PER_SECOND 1e9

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

char *copy_text(invocation *call, const char *text, size_t size) {
    char *copy = allocate(call, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

double steady_seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOS_PER_SECOND;
}

double seconds_taken(const invocation *call) {
    return steady_seconds() - call->start_seconds;
}

bergy_status open_catalog(invocation *call) {
    if (option(call, &warehouse_option)) {
        return bergy_catalog_open_folder(option(call, &warehouse_option), NULL, &call->catalog, &call->error);
    }
    if (option(call, &catalog_option)) {
        return bergy_catalog_load(option(call, &catalog_option), NULL, &call->catalog, &call->error);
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

bergy_status begin_transaction(invocation *call) {
    TRY(open_table(call));
    return bergy_transaction_begin(call->table, &call->transaction, &call->error);
}

bergy_status print_document(invocation *call, void (*put)(FILE *to)) {
    if (!option(call, &json_option)) {
        put(stdout);
        return BERGY_OK;
    }
    char *text = NULL;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (memory) {
        put(memory);
    }
    const bool is_whole = memory && fclose(memory) == 0 && text;
    if (is_whole) {
        json_open(NULL, '{');
        json_text("text", text);
        json_close('}');
    }
    free(text);
    return is_whole ? BERGY_OK : FAIL(call, BERGY_NO_MEMORY, "out of memory");
}

void release_invocation(invocation *call) {
    /* What follows cleans up, after Ctrl-C too. */
    bergy_runtime_watch(NULL);
    if (call->draft_file) {
        unlink(call->draft_file);
    }
    bergy_audit_free(call->audit);
    for (size_t i = 0; i < call->check_count; i++) {
        bergy_filter_free(call->checks[i].filter);
    }
    bergy_transaction_free(call->transaction);
    bergy_properties_free(call->table_properties);
    bergy_properties_free(call->snapshot_properties);
    bergy_scan_free(call->scan);
    bergy_filter_free(call->filter);
    bergy_metadata_free(call->metadata);
    bergy_table_free(call->table);
    bergy_catalog_free(call->catalog);
    for (size_t i = 0; i < call->allocations.count; i++) {
        free((void *)call->allocations.items[i]);
    }
    free(call->allocations.items);
    free(call->operands.items);
}
