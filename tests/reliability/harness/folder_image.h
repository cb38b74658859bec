/* A copy in memory of all that is under a folder. */
#ifndef BG_RELIABILITY_FOLDER_IMAGE_H
#define BG_RELIABILITY_FOLDER_IMAGE_H

#include "base/arena.h"

typedef struct image_entry {
    const char *path;
    bool is_folder;
    bg_bytes content;
} image_entry;

/* Zeroed is empty. A folder comes before what it holds. */
typedef struct folder_image {
    bg_arena arena;
    image_entry *entries;
    size_t count;
} folder_image;

folder_image image_take(const char *folder);
/* Copies the entry. */
void image_add(folder_image *image, image_entry entry);
void image_release(folder_image *image);

/* Empty folders make no difference. */
bool images_have_same_files(const folder_image *a, const folder_image *b);
size_t image_count_files(const folder_image *image);

/* Changes the disk, which holds `present`, to hold `wanted`. */
void image_put(const folder_image *wanted, const folder_image *present);
/* The same, whatever the folder holds. */
void image_restore(const folder_image *wanted, const char *folder);

#endif
