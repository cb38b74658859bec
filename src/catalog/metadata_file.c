#include "catalog/metadata_file.h"

#include "base/clock.h"
#include "base/limits.h"
#include "format/codec/codec.h"
#include "spec/table_properties.h"
#include "storage/location.h"

#include <inttypes.h>

#define METADATA_FOLDER "metadata"
#define VERSION_HINT_FILE "version-hint.text"
#define SUFFIX ".metadata.json"
#define GZIP_SUFFIX ".gz"
#define GZIP_MAGIC "\x1F\x8B"
#define NO_VERSION INT64_C(-1)

bergy_status bg_metadata_text_read(const bg_storage *storage, const char *file, bg_buffer *text,
                                   bergy_error *error) {
    BG_TRY(bg_storage_read_file(storage, file, BG_SIZE_UNKNOWN, text, error));
    if (!bg_bytes_starts_with(bg_buffer_bytes(text), bg_bytes_of_text(GZIP_MAGIC))) {
        return BERGY_OK;
    }

    bg_buffer gzipped = *text;
    *text = (bg_buffer){0};
    const bergy_status status = bg_decompress_unsized(BG_CODEC_GZIP, bg_buffer_bytes(&gzipped),
                                                      bg_max_expanded_size(gzipped.size), text, error);
    bg_buffer_release(&gzipped);
    BG_TRY_IN(status, error, "metadata file %s", file);
    return BERGY_OK;
}

/* A version that could not be read again would lock everyone out of the table. */
static bergy_status check_size(const char *file, size_t size, size_t limit, bergy_error *error) {
    return size <= limit ? BERGY_OK
                         : BG_FAIL(error, BERGY_UNSUPPORTED,
                                   "%s would hold %zu bytes, more than the limit of %zu", file, size, limit);
}

bergy_status bg_metadata_text_write(const bg_storage *storage, const char *file, bg_bytes text,
                                    bergy_error *error) {
    BG_TRY(check_size(file, text.size, BG_MAX_METADATA_SIZE, error));
    if (!bg_text_ends_with(file, GZIP_SUFFIX SUFFIX)) {
        return bg_storage_write_file(storage, file, text, error);
    }
    bg_buffer gzipped = {0};
    bergy_status status;
    BG_TRY_OR_DONE(bg_compress(BG_CODEC_GZIP, BG_DEFAULT_LEVEL, text, &gzipped, error));
    BG_TRY_OR_DONE(check_size(file, text.size, bg_max_expanded_size(gzipped.size), error));
    status = bg_storage_write_file(storage, file, bg_buffer_bytes(&gzipped), error);
done:
    bg_buffer_release(&gzipped);
    return status;
}

bergy_status bg_metadata_file_read(const bg_storage *storage, const char *file, bergy_metadata **metadata,
                                   bergy_error *error) {
    bg_buffer text = {0};
    bergy_status status = bg_metadata_text_read(storage, file, &text, error);
    if (status == BERGY_OK) {
        status = bg_metadata_parse(bg_buffer_bytes(&text), file, metadata, error);
    }
    bg_buffer_release(&text);
    return status;
}

bool bg_is_metadata_name(const char *name) {
    return name[0] != '.' && (bg_text_ends_with(name, SUFFIX) || bg_text_ends_with(name, SUFFIX GZIP_SUFFIX));
}

/* Of 00007-<uuid>.metadata.json, as catalogs name files, or of v7.metadata.json. */
static int64_t version_of(const char *name) {
    const char *digits = name + (name[0] == 'v');
    int64_t version;
    const size_t size = strcspn(digits, name[0] == 'v' ? "." : "-.");
    return bg_is_metadata_name(name) && bg_parse_int64(bg_bytes_of(digits, size), &version) &&
                   version < INT32_MAX
               ? version
               : NO_VERSION;
}

const char *bg_metadata_folder(const bergy_metadata *table, bg_arena *arena) {
    const char *folder = bergy_properties_get(&table->properties, BG_PROPERTY_METADATA_PATH);
    return folder ? bg_location_without_trailing_slash(arena, folder)
                  : bg_location_join(arena, table->location, METADATA_FOLDER);
}

bergy_status bg_metadata_file_name(const bergy_metadata *draft, const bergy_metadata *base, bg_arena *arena,
                                   const char **file, bergy_error *error) {
    const char *codec = bergy_properties_get(&draft->properties, BG_PROPERTY_METADATA_CODEC);
    const bool is_gzipped = codec && bg_equal_ignoring_case(bg_bytes_of_text(codec), "gzip");
    if (codec && !is_gzipped && !bg_equal_ignoring_case(bg_bytes_of_text(codec), "none")) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "property " BG_PROPERTY_METADATA_CODEC " is '%s', but must be none or gzip", codec);
    }

    char uuid[BG_UUID_TEXT_SIZE];
    BG_TRY(bg_random_uuid(uuid, error));
    const int64_t version = (base ? version_of(bg_location_name(base->file)) : NO_VERSION) + 1;
    const char *folder = bg_metadata_folder(draft, arena);
    *file = folder ? bg_arena_format(arena, "%s/%05" PRId64 "-%s%s" SUFFIX, folder, version, uuid,
                                     is_gzipped ? GZIP_SUFFIX : "")
                   : NULL;
    BG_TRY_ALLOC(*file, error);
    return BERGY_OK;
}

bergy_status bg_metadata_file_write(const bg_storage *storage, const bergy_metadata *draft,
                                    const bergy_metadata *base, bergy_metadata **stored, bergy_error *error) {
    bg_arena arena = {0};
    bg_buffer text = {0};
    bergy_metadata *parsed = NULL;
    const char *file;
    bergy_status status;
    BG_TRY_OR_DONE(bg_metadata_file_name(draft, base, &arena, &file, error));

    bg_metadata_put_json(&text, draft);
    BG_TRY_OR_DONE(bg_buffer_check(&text, error));
    BG_TRY_OR_DONE(bg_metadata_parse(bg_buffer_bytes(&text), file, &parsed, error));
    BG_TRY_OR_DONE(bg_metadata_text_write(storage, file, bg_buffer_bytes(&text), error));
    *stored = bg_metadata_retain(parsed);
done:
    bergy_metadata_free(parsed);
    bg_buffer_release(&text);
    bg_arena_release(&arena);
    return status;
}

static bergy_status list_metadata_folder(const bg_storage *storage, const char *table_folder,
                                         bergy_names *names, const char **folder, bergy_error *error) {
    *folder = bg_location_join(&names->arena, table_folder, METADATA_FOLDER);
    BG_TRY_ALLOC(*folder, error);
    return storage->list(storage, *folder, names, error);
}

bergy_status bg_metadata_folder_is_taken(const bg_storage *storage, const char *folder, bool *is_taken,
                                         bergy_error *error) {
    bergy_names names = {0};
    const bergy_status status = list_metadata_folder(storage, folder, &names, &folder, error);
    *is_taken = false;
    for (size_t i = 0; i < names.count; i++) {
        *is_taken |= bg_is_metadata_name(names.items[i]);
    }
    bg_arena_release(&names.arena);
    return status;
}

/* A file that cannot be read is in doubt, so it counts as another's. */
static bergy_status is_of_other(const bg_storage *storage, const char *file, const char *uuid, bool *is_other,
                                bergy_error *error) {
    BG_TRY_ALLOC(file, error);
    bergy_metadata *found;
    const bergy_status status = bg_metadata_file_read(storage, file, &found, error);
    if (status != BERGY_OK) {
        *is_other = true;
        return status == BERGY_NO_MEMORY ? status : BERGY_OK;
    }
    *is_other = !bg_text_equal(found->uuid, uuid);
    bergy_metadata_free(found);
    return BERGY_OK;
}

bergy_status bg_metadata_folder_holds_other(const bg_storage *storage, const char *folder, const char *uuid,
                                            bool *holds_other, bergy_error *error) {
    bergy_names names = {0};
    bergy_status status = list_metadata_folder(storage, folder, &names, &folder, error);
    bg_names_sort(&names);
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (bg_is_metadata_name(names.items[i])) {
            names.items[count++] = names.items[i];
        }
    }

    /* A table's versions are a run of numbers, so a second table shows at an end, or where one is doubled. */
    *holds_other = false;
    for (size_t i = 0; status == BERGY_OK && !*holds_other && i < count; i++) {
        const int64_t version = version_of(names.items[i]);
        if (i == 0 || i + 1 == count || version == version_of(names.items[i - 1]) ||
            version == version_of(names.items[i + 1])) {
            status = is_of_other(storage, bg_location_join(&names.arena, folder, names.items[i]), uuid,
                                 holds_other, error);
        }
    }
    bg_arena_release(&names.arena);
    return status;
}

static bergy_status read_hint(const bg_storage *storage, const char *folder, bg_arena *arena,
                              const char **hint, bergy_error *error) {
    const char *file = bg_location_join(arena, folder, VERSION_HINT_FILE);
    BG_TRY_ALLOC(file, error);
    bg_buffer content = {0};
    const bergy_status status = bg_storage_read_file(storage, file, BG_SIZE_UNKNOWN, &content, error);
    const bg_bytes text = bg_trim(bg_buffer_bytes(&content));
    *hint = bg_arena_copy(arena, text.data, text.size);
    bg_buffer_release(&content);
    BG_TRY_ALLOC(*hint, error);
    return status == BERGY_NO_SUCH_FILE ? BERGY_OK : status;
}

static int64_t version_hinted(const bergy_names *names, const char *hint) {
    int64_t version;
    if (!bg_parse_int64(bg_bytes_of_text(hint), &version) || version < 0) {
        return NO_VERSION;
    }
    /* A file-system table commits by making v<N>, and updates its hint afterwards if it can. */
    for (size_t i = 0; i < names->count; i++) {
        const int64_t later = names->items[i][0] == 'v' ? version_of(names->items[i]) : NO_VERSION;
        version = BG_MAX(version, later);
    }
    return version;
}

static const char *find_by_name(const bergy_names *names, const char *hint) {
    for (size_t i = 0; *hint && i < names->count; i++) {
        const char *rest = bg_text_after(names->items[i], hint);
        if (rest && bg_is_metadata_name(names->items[i]) && (!*rest || *rest == '.')) {
            return names->items[i];
        }
    }
    return NULL;
}

/* The hint is empty, a version, or a file's name with or without its suffix. */
static bergy_status choose_name(const bergy_names *names, const char *hint, const char **name,
                                bergy_error *error) {
    *name = find_by_name(names, hint);
    if (*name) {
        return BERGY_OK;
    }

    int64_t version = version_hinted(names, hint);
    for (size_t i = 0; !*hint && i < names->count; i++) {
        const int64_t other = version_of(names->items[i]);
        version = BG_MAX(version, other);
    }
    for (size_t i = 0; version != NO_VERSION && i < names->count; i++) {
        if (version_of(names->items[i]) != version) {
            continue;
        }
        if (*name) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "both %s and %s may be current; name the metadata file", *name, names->items[i]);
        }
        *name = names->items[i];
    }

    if (!*name && *hint) {
        return BG_FAIL(error, BERGY_NO_SUCH_FILE,
                       "its version hint is '%s', but there is no such metadata file", hint);
    }
    return *name ? BERGY_OK
                 : BG_FAIL(error, BERGY_NO_SUCH_TABLE, "it is neither a table's folder nor a metadata file");
}

static bergy_status find_in_folder(const bg_storage *storage, const char *location, bergy_names *names,
                                   bg_arena *arena, const char **file, bergy_error *error) {
    const char *folder;
    BG_TRY(list_metadata_folder(storage, location, names, &folder, error));
    if (names->count == 0) {
        folder = location;
        BG_TRY(storage->list(storage, folder, names, error));
    }

    const char *hint = "";
    const char *name;
    if (names->count > 0) {
        BG_TRY(read_hint(storage, folder, &names->arena, &hint, error));
    }
    BG_TRY_IN(choose_name(names, hint, &name, error), error, "cannot open %s", location);
    *file = bg_location_join(arena, folder, name);
    BG_TRY_ALLOC(*file, error);
    return BERGY_OK;
}

bergy_status bg_metadata_file_find(const bg_storage *storage, const char *location, bg_arena *arena,
                                   const char **file, bergy_error *error) {
    if (bg_text_ends_with(location, ".json") || bg_text_ends_with(location, ".json" GZIP_SUFFIX)) {
        *file = location;
        return BERGY_OK;
    }
    bergy_names names = {0};
    const bergy_status status = find_in_folder(storage, location, &names, arena, file, error);
    bg_arena_release(&names.arena);
    return status;
}
