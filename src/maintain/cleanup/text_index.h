/* A hash table from texts, which it borrows, to items. Zeroed is empty. */
#ifndef BG_MAINTAIN_CLEANUP_TEXT_INDEX_H
#define BG_MAINTAIN_CLEANUP_TEXT_INDEX_H

#include <stdbool.h>
#include <stddef.h>

typedef struct bg_text_index {
    struct bg_text_slot *slots;
    size_t capacity;
    size_t count;
} bg_text_index;

/* NULL when the text is not there. */
void *bg_text_index_find(const bg_text_index *index, const char *text);

/* A text that is there keeps its item. False when out of memory. */
bool bg_text_index_add(bg_text_index *index, const char *text, void *item);

void bg_text_index_release(bg_text_index *index);

#endif
