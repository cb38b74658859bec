#include "spec/table_properties.h"

#include "base/text.h"

const char *bg_data_path_of(const bergy_properties *properties) {
    const char *path = bergy_properties_get(properties, BG_PROPERTY_DATA_PATH);
    const char *is_hashed = bergy_properties_get(properties, BG_PROPERTY_OBJECT_STORAGE);
    if (!path && is_hashed && bg_equal_ignoring_case(bg_bytes_of_text(is_hashed), "true")) {
        path = bergy_properties_get(properties, "write.object-storage.path");
    }
    return path ? path : bergy_properties_get(properties, "write.folder-storage.path");
}
