#include "maintain/cleanup/text_index.h"

#include "base/alloc.h"
#include "base/hash.h"

#define FIRST_CAPACITY 64

typedef struct bg_text_slot {
    const char *text;
    void *item;
} slot;

static slot *find_slot(const bg_text_index *index, const char *text) {
    for (uint64_t place = bg_xxh64(text, strlen(text));; place++) {
        slot *found = &index->slots[place & (index->capacity - 1)];
        if (!found->text || strcmp(found->text, text) == 0) {
            return found;
        }
    }
}

void *bg_text_index_find(const bg_text_index *index, const char *text) {
    return index->count ? find_slot(index, text)->item : NULL;
}

static bool grow(bg_text_index *index) {
    const size_t capacity = index->capacity ? 2 * index->capacity : FIRST_CAPACITY;
    const bg_text_index larger = {bg_calloc(capacity, sizeof(slot)), capacity, index->count};
    if (!larger.slots) {
        return false;
    }
    for (size_t i = 0; i < index->capacity; i++) {
        if (index->slots[i].text) {
            *find_slot(&larger, index->slots[i].text) = index->slots[i];
        }
    }
    bg_free(index->slots);
    *index = larger;
    return true;
}

bool bg_text_index_add(bg_text_index *index, const char *text, void *item) {
    if (2 * index->count >= index->capacity && !grow(index)) {
        return false;
    }
    slot *found = find_slot(index, text);
    if (!found->text) {
        *found = (slot){text, item};
        index->count++;
    }
    return true;
}

void bg_text_index_release(bg_text_index *index) {
    bg_free(index->slots);
    *index = (bg_text_index){0};
}
