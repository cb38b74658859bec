#include "maintain/health/checkup.h"

#include "base/text.h"
#include "spec/table_properties.h"
#include "write/keys.h"

#include <ctype.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define PLAIN_CHARACTERS NAME_CHARACTERS ".,/:=+@%"
#define SQLITE_PREFIX "sqlite:///"
#define CATALOG_FILE "/catalog.db"

bergy_status bg_allows_cleanup(const bergy_metadata *table, bool *is_allowed, bergy_error *error) {
    *is_allowed = true;
    return bg_properties_get_bool(&table->properties, BG_PROPERTY_GC_ENABLED, is_allowed, error);
}

bergy_status bg_checkup_begin(bg_checkup *checkup) {
    bergy_table *table = checkup->table;
    BG_TRY(bergy_table_refresh(table, checkup->error));
    bergy_table_metadata(table, &checkup->metadata);
    BG_TRY(bg_checkup_choose_columns(checkup));
    return bg_census_take(&checkup->census, table->storage, checkup->metadata, &checkup->arena,
                          checkup->error);
}

void bg_checkup_end(bg_checkup *checkup) {
    bg_arena_release(&checkup->arena);
    bergy_metadata_free(checkup->metadata);
}

static void append_quoted(bg_buffer *text, const char *word) {
    if (*word && word[strspn(word, PLAIN_CHARACTERS)] == '\0') {
        bg_buffer_append_text(text, word);
        return;
    }
    bg_buffer_append_byte(text, '\'');
    for (; *word; word++) {
        if (*word == '\'') {
            bg_buffer_append_text(text, "'\\'");
        }
        bg_buffer_append_byte(text, (uint8_t)*word);
    }
    bg_buffer_append_byte(text, '\'');
}

void bg_append_shell_word(bg_buffer *text, const char *word) {
    bg_buffer_append_byte(text, ' ');
    append_quoted(text, word);
}

/* A program may have opened a catalog that nothing configures. A SQLite URI holds no secret. */
static bergy_status spell_variables(bg_checkup *checkup, const char *name, const char *uri) {
    bg_buffer text = {0};
    bg_buffer_append_text(&text, "PYICEBERG_CATALOG__");
    for (; *name; name++) {
        bg_buffer_append_byte(&text, *name == '-' ? '_' : (uint8_t)toupper((unsigned char)*name));
    }
    bg_buffer_append_text(&text, "__URI=");
    append_quoted(&text, uri);
    bg_buffer_append_byte(&text, ' ');
    checkup->variables = bg_buffer_move_to_arena(&text, &checkup->arena);
    BG_TRY_ALLOC(checkup->variables, checkup->error);
    return BERGY_OK;
}

static bergy_status infer_catalog(bg_checkup *checkup) {
    const bergy_catalog *catalog = checkup->table->catalog;
    const char *name = bergy_catalog_name(catalog);
    const char *uri = bergy_properties_get(bergy_catalog_properties(catalog), BG_CATALOG_URI);
    const char *file = uri ? bg_text_after(uri, SQLITE_PREFIX) : NULL;
    if (!file || !bg_text_ends_with(file, CATALOG_FILE) || strcmp(name, "default") != 0) {
        checkup->options.catalog_name = name;
        return file && name[strspn(name, NAME_CHARACTERS)] == '\0' ? spell_variables(checkup, name, uri)
                                                                   : BERGY_OK;
    }
    checkup->options.warehouse = bg_arena_copy(&checkup->arena, file, strlen(file) - strlen(CATALOG_FILE));
    BG_TRY_ALLOC(checkup->options.warehouse, checkup->error);
    return BERGY_OK;
}

bergy_status bg_checkup_name_target(bg_checkup *checkup) {
    const bergy_health_options *options = &checkup->options;
    checkup->variables = "";
    BG_TRY(options->warehouse || options->catalog_name ? BERGY_OK : infer_catalog(checkup));

    bg_buffer words = {0};
    bg_append_shell_word(&words, checkup->table->name);
    bg_buffer_append_text(&words, options->warehouse ? " --warehouse" : " --catalog");
    bg_append_shell_word(&words, options->warehouse ? options->warehouse : options->catalog_name);
    checkup->target = bg_buffer_move_to_arena(&words, &checkup->arena);
    BG_TRY_ALLOC(checkup->target, checkup->error);
    return BERGY_OK;
}

const char *bg_checkup_command(bg_checkup *checkup, const char *verb, const char *arguments) {
    return arguments ? bg_arena_format(&checkup->arena, "%sbergy %s%s%s", checkup->variables, verb,
                                       checkup->target, arguments)
                     : NULL;
}

const char *bg_checkup_compact_command(bg_checkup *checkup, const char *arguments) {
    const char *format = bergy_properties_get(&checkup->metadata->properties, BG_KEY_FILE_FORMAT);
    const char *compact = bg_checkup_command(checkup, "compact", arguments);
    if (!format || bg_equal_ignoring_case(bg_bytes_of_text(format), "parquet")) {
        return compact;
    }
    return bg_checkup_join(
        checkup, bg_checkup_command(checkup, "alter", " --property " BG_KEY_FILE_FORMAT "=parquet"), compact);
}

const char *bg_checkup_join(bg_checkup *checkup, const char *first, const char *second) {
    return first && second ? bg_arena_format(&checkup->arena, "%s && %s", first, second) : NULL;
}

const char *bg_checkup_column_name(bg_checkup *checkup, int32_t id) {
    bg_buffer path = {0};
    bg_type_append_path(&path, checkup->metadata->schema->root.type, id);
    return bg_buffer_move_to_arena(&path, &checkup->arena);
}

bergy_status bg_checkup_tell(bg_checkup *checkup, const bg_diagnosis *diagnosis) {
    BG_TRY_ALLOC(diagnosis->message && diagnosis->command, checkup->error);
    const char *names[BG_MOST_FIGURES] = {0};
    int64_t figures[BG_MOST_FIGURES] = {0};
    size_t count = 0;
    for (; count < BG_MOST_FIGURES && diagnosis->figures[count].name; count++) {
        names[count] = diagnosis->figures[count].name;
        figures[count] = diagnosis->figures[count].value;
    }

    const bergy_finding finding = {
        sizeof finding, diagnosis->name, diagnosis->message, diagnosis->command, names, figures, count};
    checkup->census.report.finding_count++;
    if (checkup->options.on_finding) {
        checkup->options.on_finding(checkup->options.context, &finding);
    }
    return BERGY_OK;
}
