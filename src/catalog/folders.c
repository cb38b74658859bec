#include "catalog/folders.h"

#include "spec/table_properties.h"
#include "storage/location.h"

bergy_status bg_folders_add(bergy_names *folders, const char *folder, bergy_error *error) {
    if (!folder) {
        return BERGY_OK;
    }
    const char *trimmed = bg_location_without_trailing_slash(&folders->arena, folder);
    const char *resolved = trimmed ? bg_location_resolve(&folders->arena, trimmed) : NULL;
    BG_TRY_ALLOC(resolved && bg_names_add(folders, bg_bytes_of_text(resolved)), error);
    return BERGY_OK;
}

bergy_status bg_folders_add_own(bergy_names *folders, const bergy_metadata *table, bergy_error *error) {
    /* Either may be a link to another disk. */
    const char *data = bg_location_join(&folders->arena, table->location, "data");
    const char *metadata = bg_location_join(&folders->arena, table->location, "metadata");
    BG_TRY_ALLOC(data && metadata, error);

    const char *const own[] = {table->location, data, metadata, bg_data_path_of(&table->properties),
                               bergy_properties_get(&table->properties, BG_PROPERTY_METADATA_PATH)};
    for (size_t i = 0; i < BG_COUNT_OF(own); i++) {
        BG_TRY(bg_folders_add(folders, own[i], error));
    }
    return BERGY_OK;
}

bool bg_folders_hold(const bergy_names *folders, const char *resolved) {
    for (size_t i = 0; i < folders->count; i++) {
        if (bg_location_is_inside(resolved, folders->items[i])) {
            return true;
        }
    }
    return false;
}
