#include "write/layout.h"

#include "base/hash.h"
#include "base/text.h"
#include "spec/table_properties.h"
#include "storage/location.h"

#define PROPERTY_PARTITIONED_PATHS "write.object-storage.partitioned-paths"
/* The hash is spelled in binary: three folders of four digits, and then the rest. */
#define HASH_BITS 20
#define BITS_PER_FOLDER 4
#define HASH_FOLDERS 3

bergy_status bg_file_layout_read(const bergy_properties *properties, bg_file_layout *layout,
                                 bergy_error *error) {
    bool keeps_partition_paths = true;
    *layout = (bg_file_layout){bg_data_path_of(properties)};
    BG_TRY(bg_properties_get_bool(properties, BG_PROPERTY_OBJECT_STORAGE, &layout->is_hashed, error));
    BG_TRY(bg_properties_get_bool(properties, PROPERTY_PARTITIONED_PATHS, &keeps_partition_paths, error));
    layout->has_partition_paths = keeps_partition_paths || !layout->is_hashed;
    return BERGY_OK;
}

/* The last two names of a path, or all that it has. */
static const char *context_of(const char *table_folder) {
    const char *path = bg_location_path(table_folder);
    const char *start = bg_location_name(path);
    for (start -= start > path; start > path && start[-1] != '/';) {
        start--;
    }
    return start;
}

bergy_status bg_file_layout_place(bg_file_layout *layout, const char *table_location, bg_arena *arena,
                                  bergy_error *error) {
    const char *table_folder = bg_location_without_trailing_slash(arena, table_location);
    BG_TRY_ALLOC(table_folder, error);
    const char *folder = layout->folder ? layout->folder : bg_location_join(arena, table_folder, "data");
    BG_TRY_ALLOC(folder, error);
    layout->context = bg_text_after(folder, table_folder) ? NULL : context_of(table_folder);
    return bg_location_absolute(folder, arena, &layout->folder, error);
}

static void append_hash(bg_buffer *path, bg_bytes name) {
    const uint32_t hash = bg_murmur3(name.data, name.size);
    for (int digit = 0; digit < HASH_BITS; digit++) {
        if (digit > 0 && digit % BITS_PER_FOLDER == 0 && digit <= HASH_FOLDERS * BITS_PER_FOLDER) {
            bg_buffer_append_byte(path, '/');
        }
        bg_buffer_append_byte(path, (hash >> (HASH_BITS - 1 - digit)) & 1 ? '1' : '0');
    }
}

const char *bg_file_layout_locate(const bg_file_layout *layout, const bg_partition_spec *spec,
                                  const bg_value *partition, const char *name, bg_arena *arena) {
    bg_buffer file = {0};
    if (spec && layout->has_partition_paths && !bg_partition_spec_is_unpartitioned(spec)) {
        bg_partition_append_path(&file, spec, partition);
        bg_buffer_append_byte(&file, '/');
    }
    bg_buffer_append_text(&file, name);

    bg_buffer path = {.failed = file.failed};
    if (layout->is_hashed) {
        append_hash(&path, bg_buffer_bytes(&file));
        if (layout->context) {
            bg_buffer_append_format(&path, "/%s/", layout->context);
        } else {
            bg_buffer_append_byte(&path, layout->has_partition_paths ? '/' : '-');
        }
    }
    bg_buffer_append(&path, file.data, file.size);
    bg_buffer_release(&file);
    char *relative = bg_buffer_detach(&path);
    const char *location = relative ? bg_location_join(arena, layout->folder, relative) : NULL;
    bg_free(relative);
    return location;
}
