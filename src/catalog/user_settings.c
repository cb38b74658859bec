#include "catalog/user_settings.h"

#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/yaml.h"
#include "storage/location.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOME_VARIABLE "PYICEBERG_HOME"
#define DEFAULT_NAME_VARIABLE "PYICEBERG_DEFAULT_CATALOG="
#define KEY_CATALOGS "catalog"
#define KEY_DEFAULT_NAME "default-catalog"
#define ACCOUNT_SIZE 4096

static int fold(char character) {
    return character == '_' ? '-' : bg_to_lower(character);
}

/* As bg_text_after, for spellings that fold alike. `text` may be NULL. */
static const char *after_folded(const char *text, const char *prefix) {
    for (; text && *prefix; text++, prefix++) {
        if (fold(*text) != fold(*prefix)) {
            return NULL;
        }
    }
    return text;
}

/* An empty header is meant, since it takes the place of our own. */
static bool is_unset(const char *key, const char *value) {
    return !*value && !after_folded(key, "header.");
}

bool bg_user_settings_override(bg_user_settings *settings, const char *key, const char *value) {
    bergy_properties *properties = &settings->properties;
    for (size_t i = 0; i < properties->count; i++) {
        if (bg_text_equal(after_folded(properties->items[i].key, key), "")) {
            if (is_unset(key, value)) {
                return true;
            }
            bg_properties_remove(properties, properties->items[i].key);
            break;
        }
    }
    return bg_properties_set(properties, &settings->arena, key, value);
}

static bool take(bg_user_settings *settings, const char *key, const char *value) {
    return is_unset(key, value) || bg_user_settings_override(settings, key, value);
}

static bergy_status refuse(const bg_yaml *node, const char *problem, bergy_error *error) {
    return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "line %zu: %s", node->line, problem);
}

static bergy_status check_mapping(const bg_yaml *node, bergy_error *error) {
    return node && (node->is_list || (node->text && *node->text))
               ? refuse(node, "expected lines of 'key: value' here, with a space after each colon", error)
               : BERGY_OK;
}

static bergy_status flatten(const bg_yaml *mapping, const char *prefix, bg_user_settings *settings,
                            bergy_error *error) {
    for (const bg_yaml *member = mapping->first; member; member = member->next) {
        if (member->is_list) {
            return refuse(member, "a property takes one value, not a list", error);
        }
        const char *key =
            bg_arena_format(&settings->arena, "%s%s%s", prefix, *prefix ? "." : "", member->key);
        BG_TRY_ALLOC(key, error);
        if (!member->text) {
            BG_TRY(flatten(member, key, settings, error));
        } else {
            BG_TRY_ALLOC(take(settings, key, member->text), error);
        }
    }
    return BERGY_OK;
}

static bergy_status take_from_file(const bg_yaml *root, bg_user_settings *settings, bergy_error *error) {
    const bg_yaml *default_name = bg_yaml_member(root, KEY_DEFAULT_NAME);
    if (!settings->name && default_name && !default_name->text) {
        return refuse(default_name, KEY_DEFAULT_NAME " must be a name", error);
    }
    if (!settings->name && default_name && *default_name->text) {
        settings->name = default_name->text;
        settings->is_named_default = true;
    }
    const bg_yaml *catalogs = bg_yaml_member(root, KEY_CATALOGS);
    const bg_yaml *own = bg_yaml_member(catalogs, settings->name ? settings->name : BG_DEFAULT_CATALOG_NAME);
    BG_TRY(check_mapping(root, error));
    BG_TRY(check_mapping(catalogs, error));
    BG_TRY(check_mapping(own, error));
    settings->catalogs = catalogs;
    return own ? flatten(own, "", settings, error) : BERGY_OK;
}

/* A file with nothing in it does not count. */
static bergy_status read_file_in(const char *folder, bg_user_settings *settings, bool *is_found,
                                 bergy_error *error) {
    const char *file = bg_location_join(&settings->arena, folder, BG_SETTINGS_FILE);
    BG_TRY_ALLOC(file, error);
    struct stat about;
    if (stat(file, &about) != 0 || !S_ISREG(about.st_mode)) {
        return BERGY_OK;
    }

    bg_buffer content = {0};
    const bg_yaml *root = NULL;
    bergy_status status;
    BG_TRY_OR_DONE(bg_storage_read_file(bg_storage_local(), file, BG_SIZE_UNKNOWN, &content, error));
    status = bg_yaml_parse(bg_buffer_bytes(&content), &settings->arena, &root, error);
    if (status == BERGY_OK) {
        *is_found = root && root->first;
        status = take_from_file(root, settings, error);
    }
    if (status != BERGY_OK) {
        bg_error_add_context(error, "%s", file);
    }
done:
    bg_buffer_release(&content);
    return status;
}

static bergy_status read_first_file(bg_user_settings *settings, bergy_error *error) {
    const char *home = getenv("HOME");
    char memory[ACCOUNT_SIZE];
    struct passwd account;
    struct passwd *found = NULL;
    if (!home && getpwuid_r(getuid(), &account, memory, sizeof memory, &found) == 0 && found) {
        home = found->pw_dir;
    }

    const char *const folders[] = {getenv(HOME_VARIABLE), home, "."};
    bool is_found = false;
    for (size_t i = 0; !is_found && i < BG_COUNT_OF(folders); i++) {
        BG_TRY(folders[i] && *folders[i] ? read_file_in(folders[i], settings, &is_found, error) : BERGY_OK);
    }
    return BERGY_OK;
}

static bergy_status read_variables(bg_user_settings *settings, bergy_error *error) {
    for (char **variable = environ; *variable; variable++) {
        const char *at = after_folded(after_folded(*variable, BG_SETTINGS_VARIABLE_PREFIX), settings->name);
        at = at && strchr(at, '=') ? bg_text_after(at, "__") : NULL;
        if (!at) {
            continue;
        }
        bg_buffer spelled = {0};
        for (; *at != '='; at++) {
            const bool is_dot = bg_text_after(at, "__");
            bg_buffer_append_byte(&spelled, is_dot ? '.' : (uint8_t)fold(*at));
            at += is_dot;
        }
        const char *key = bg_buffer_move_to_arena(&spelled, &settings->arena);
        BG_TRY_ALLOC(key && take(settings, key, at + 1), error);
    }
    return BERGY_OK;
}

bergy_status bg_user_settings_read(const char *name, bg_user_settings *settings, bergy_error *error) {
    settings->name = name;
    for (char **variable = environ; !settings->name && *variable; variable++) {
        const char *value = after_folded(*variable, DEFAULT_NAME_VARIABLE);
        settings->is_named_default = value && *value;
        settings->name = settings->is_named_default ? value : NULL;
    }
    BG_TRY(read_first_file(settings, error));
    settings->name = settings->name ? settings->name : BG_DEFAULT_CATALOG_NAME;
    return read_variables(settings, error);
}

static bool add_name_of_variable(const char *variable, bergy_names *names) {
    const char *start = after_folded(variable, BG_SETTINGS_VARIABLE_PREFIX);
    const char *end = start ? strstr(start, "__") : NULL;
    if (!end || end > start + strcspn(start, "=")) {
        return true;
    }
    bg_buffer name = {0};
    for (const char *at = start; at < end; at++) {
        bg_buffer_append_byte(&name, (uint8_t)fold(*at));
    }
    if (!bg_names_add_buffer(names, &name)) {
        return false;
    }

    /* The file may spell the same name otherwise. */
    for (size_t i = 0; i + 1 < names->count; i++) {
        if (bg_text_equal(after_folded(names->items[i], names->items[names->count - 1]), "")) {
            names->items[names->count - 1] = names->items[i];
        }
    }
    return true;
}

static bergy_status add_configured_names(bg_user_settings *settings, bergy_names *names, bergy_error *error) {
    BG_TRY(read_first_file(settings, error));
    for (const bg_yaml *own = settings->catalogs ? settings->catalogs->first : NULL; own; own = own->next) {
        BG_TRY_ALLOC(bg_names_add(names, bg_bytes_of_text(own->key)), error);
    }
    for (char **variable = environ; *variable; variable++) {
        BG_TRY_ALLOC(add_name_of_variable(*variable, names), error);
    }
    bg_names_sort(names);
    return BERGY_OK;
}

bergy_status bergy_catalog_list_configured(bergy_names **names, bergy_error *error) {
    BG_TRY(bg_names_create(names, error));
    bg_user_settings settings = {0};
    const bergy_status status = add_configured_names(&settings, *names, error);
    bg_arena_release(&settings.arena);
    return bg_names_finish(status, names);
}
