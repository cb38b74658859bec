#include "reliability/harness/folder_image.h"

#include "storage/location.h"
#include "storage/storage.h"
#include "support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void image_add(folder_image *image, image_entry entry) {
    image->entries = bg_arena_grow(&image->arena, image->entries, image->count, sizeof entry);
    entry.path = bg_arena_text(&image->arena, entry.path);
    assert_true(image->entries && entry.path && bg_arena_keep_bytes(&image->arena, &entry.content));
    image->entries[image->count++] = entry;
}

static void add_folder(folder_image *image, const char *folder) {
    const bg_storage *local = bg_storage_local();
    bergy_names names = {0};
    assert_ok(local->list(local, folder, &names, &test_error));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = bg_location_join(&names.arena, folder, names.items[i]);
        struct stat found;
        assert_int_equal(stat(path, &found), 0);
        if (S_ISDIR(found.st_mode)) {
            image_add(image, (image_entry){path, true});
            add_folder(image, path);
            continue;
        }
        bg_buffer content = {0};
        assert_ok(bg_storage_read_file(local, path, found.st_size, &content, &test_error));
        image_add(image, (image_entry){path, false, bg_buffer_bytes(&content)});
        bg_buffer_release(&content);
    }
    bg_arena_release(&names.arena);
}

folder_image image_take(const char *folder) {
    folder_image image = {0};
    add_folder(&image, folder);
    return image;
}

void image_release(folder_image *image) {
    bg_arena_release(&image->arena);
    *image = (folder_image){0};
}

static bool has_entry(const folder_image *image, const image_entry *wanted) {
    for (size_t i = 0; i < image->count; i++) {
        const image_entry *entry = &image->entries[i];
        if (entry->content.size == wanted->content.size && strcmp(entry->path, wanted->path) == 0) {
            return entry->is_folder == wanted->is_folder && bg_bytes_equal(entry->content, wanted->content);
        }
    }
    return false;
}

size_t image_count_files(const folder_image *image) {
    size_t count = 0;
    for (size_t i = 0; i < image->count; i++) {
        count += !image->entries[i].is_folder;
    }
    return count;
}

bool images_have_same_files(const folder_image *a, const folder_image *b) {
    bool are_same = image_count_files(a) == image_count_files(b);
    for (size_t i = 0; are_same && i < a->count; i++) {
        are_same = a->entries[i].is_folder || has_entry(b, &a->entries[i]);
    }
    return are_same;
}

static void put_entry(const image_entry *entry) {
    if (entry->is_folder) {
        assert_int_equal(mkdir(entry->path, S_IRWXU), 0);
        return;
    }
    const int descriptor = open(entry->path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        fail_msg("cannot create %s", entry->path);
        return;
    }
    assert_true(entry->content.size == 0 ||
                write(descriptor, entry->content.data, entry->content.size) == (ssize_t)entry->content.size);
    assert_int_equal(close(descriptor), 0);
}

void image_put(const folder_image *wanted, const folder_image *present) {
    for (size_t i = present->count; i-- > 0;) {
        if (!has_entry(wanted, &present->entries[i])) {
            assert_int_equal(remove(present->entries[i].path), 0);
        }
    }
    for (size_t i = 0; i < wanted->count; i++) {
        if (!has_entry(present, &wanted->entries[i])) {
            put_entry(&wanted->entries[i]);
        }
    }
}

void image_restore(const folder_image *wanted, const char *folder) {
    folder_image present = image_take(folder);
    image_put(wanted, &present);
    image_release(&present);
}
