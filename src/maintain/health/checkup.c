#include "maintain/health/checkup.h"

#include "base/text.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,/:=+@%"
#define SQLITE_PREFIX "sqlite:///"
#define CATALOG_FILE "/catalog.db"

void bg_append_shell_word(bg_buffer *text, const char *word) {
    if (*word && word[strspn(word, PLAIN_CHARACTERS)] == '\0') {
        bg_buffer_append_format(text, " %s", word);
        return;
    }
    bg_buffer_append_text(text, " '");
    for (; *word; word++) {
        if (*word == '\'') {
            bg_buffer_append_text(text, "'\\'");
        }
        bg_buffer_append_byte(text, (uint8_t)*word);
    }
    bg_buffer_append_byte(text, '\'');
}

static bergy_status infer_catalog(bg_checkup *checkup) {
    const bergy_catalog *catalog = checkup->table->catalog;
    const char *uri = bergy_properties_get(bergy_catalog_properties(catalog), "uri");
    const char *file = uri ? bg_text_after(uri, SQLITE_PREFIX) : NULL;
    if (!file || !bg_text_ends_with(file, CATALOG_FILE)) {
        checkup->options.catalog_name = bergy_catalog_name(catalog);
        return BERGY_OK;
    }
    checkup->options.warehouse = bg_arena_copy(&checkup->arena, file, strlen(file) - strlen(CATALOG_FILE));
    BG_TRY_ALLOC(checkup->options.warehouse, checkup->error);
    return BERGY_OK;
}

bergy_status bg_checkup_name_target(bg_checkup *checkup) {
    const bergy_health_options *options = &checkup->options;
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
    return arguments ? bg_arena_format(&checkup->arena, "bergy %s%s%s", verb, checkup->target, arguments) : NULL;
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

    const bergy_finding finding = {sizeof finding, diagnosis->name, diagnosis->message, diagnosis->command,
                                   names,          figures,         count};
    checkup->census.report.finding_count++;
    if (checkup->options.on_finding) {
        checkup->options.on_finding(checkup->options.context, &finding);
    }
    return BERGY_OK;
}
