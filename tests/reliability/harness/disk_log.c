#include "reliability/harness/disk_log.h"

#include "base/buffer.h"
#include "base/text.h"
#include "reliability/harness/stand_in.h"
#include "storage/location.h"
#include "support/test.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SECTOR_SIZE ((size_t)512)
#define NO_NODE SIZE_MAX
#define ROOT ((size_t)0)

/* A file or a folder, apart from its names. */
typedef struct node {
    const char *path; /* its first */
    bool is_folder;
    dev_t device;
    ino_t inode;
} node;

typedef struct event {
    disk_action action;
    size_t node; /* whose sync makes it safe: for a name, the folder */
    size_t named;
    const char *path;
    const char *old_path;
    size_t offset;
    bg_bytes data;
} event;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_recording;

static struct disk {
    bg_arena arena;
    node *nodes;
    size_t node_count;
    event *events;
    size_t event_count;
    size_t given_count; /* of the events that stand for what was there at the start */
} disk;

void disk_log_lock(void) {
    pthread_mutex_lock(&lock);
}

void disk_log_unlock(void) {
    pthread_mutex_unlock(&lock);
}

/* Any thread may be here, so it cannot fail the test in cmocka's way. */
static void *must(void *result) {
    if (!result) {
        abort();
    }
    return result;
}

static struct stat look_at(const char *path) {
    struct stat found;
    must(REAL(stat)(path, &found) == 0 ? &found : NULL);
    return found;
}

/* The newest, since the system uses numbers again. */
static size_t find_node(struct stat found) {
    for (size_t i = disk.node_count; i-- > 0;) {
        if (disk.nodes[i].inode == found.st_ino && disk.nodes[i].device == found.st_dev) {
            return i;
        }
    }
    return NO_NODE;
}

static size_t add_node(const char *path) {
    const struct stat found = look_at(path);
    disk.nodes = must(bg_arena_grow(&disk.arena, disk.nodes, disk.node_count, sizeof(node)));
    disk.nodes[disk.node_count] = (node){path, S_ISDIR(found.st_mode), found.st_dev, found.st_ino};
    return disk.node_count++;
}

static void add_event(event added) {
    must(bg_arena_keep_bytes(&disk.arena, &added.data) ? &added : NULL);
    disk.events = must(bg_arena_grow(&disk.arena, disk.events, disk.event_count, sizeof added));
    disk.events[disk.event_count++] = added;
}

void disk_log_name(disk_action action, const char *path, const char *old_path) {
    if (!is_recording) {
        return;
    }
    const char *folder = must(bg_arena_copy(&disk.arena, path, (size_t)(bg_location_name(path) - path)));
    event added = {action, find_node(look_at(folder)), NO_NODE, must(bg_arena_text(&disk.arena, path)),
                   old_path ? must(bg_arena_text(&disk.arena, old_path)) : NULL};
    if (added.node == NO_NODE) {
        return;
    }
    if (action != DISK_REMOVE) {
        added.named = action == DISK_CREATE ? add_node(added.path) : find_node(look_at(path));
    }
    add_event(added);
}

void disk_log_content(disk_action action, int descriptor, int64_t offset, bg_bytes data) {
    struct stat found;
    const bool has_name = is_recording && REAL(fstat)(descriptor, &found) == 0 && found.st_nlink > 0;
    const size_t file = has_name ? find_node(found) : NO_NODE;
    if (file != NO_NODE) {
        add_event((event){action, file, .offset = (size_t)offset, .data = data});
    }
}

void disk_log_start(const char *folder) {
    disk_log_release();
    folder_image given = image_take(folder);
    add_node(must(bg_arena_text(&disk.arena, folder)));
    is_recording = true;
    for (size_t i = 0; i < given.count; i++) {
        disk_log_name(DISK_CREATE, given.entries[i].path, NULL);
        add_event((event){DISK_WRITE, disk.node_count - 1, .data = given.entries[i].content});
    }
    disk.given_count = disk.event_count;
    image_release(&given);
}

void disk_log_stop(void) {
    is_recording = false;
}

void disk_log_release(void) {
    bg_arena_release(&disk.arena);
    disk = (struct disk){0};
}

size_t disk_log_position(void) {
    return disk.event_count;
}

/* A node after the loss of power. */
typedef struct remains {
    size_t safe_before; /* its events before this one were synced */
    bg_buffer content;
    const char *path; /* NULL while it has no name */
    size_t folder;
} remains;

static void resize(bg_buffer *content, size_t size) {
    if (size > content->size) {
        memset(must(bg_buffer_reserve(content, size - content->size)), 0, size - content->size);
    }
    content->size = size;
}

/* With `seed`, some sectors are missed. */
static void write_sectors(bg_buffer *content, const event *write, uint64_t *seed) {
    const size_t end = write->offset + write->data.size;
    resize(content, BG_MAX(content->size, end));
    for (size_t at = write->offset, next; at < end; at = next) {
        next = BG_MIN(end, (at / SECTOR_SIZE + 1) * SECTOR_SIZE);
        if (!seed || test_random(seed) % 2) {
            memcpy(content->data + at, write->data.data + (at - write->offset), next - at);
        }
    }
}

static void remove_name(remains *nodes, const char *path) {
    for (size_t i = 0; path && i < disk.node_count; i++) {
        nodes[i].path = bg_text_equal(nodes[i].path, path) ? NULL : nodes[i].path;
    }
}

static void apply(remains *nodes, const event *done, uint64_t *tearing_seed) {
    remove_name(nodes, done->path);
    remove_name(nodes, done->old_path);
    if (done->action == DISK_CREATE || done->action == DISK_RENAME) {
        nodes[done->named].path = done->path;
        nodes[done->named].folder = done->node;
    } else if (done->action == DISK_WRITE) {
        write_sectors(&nodes[done->node].content, done, tearing_seed);
    } else if (done->action == DISK_TRUNCATE) {
        resize(&nodes[done->node].content, done->offset);
    }
}

static bool is_reachable(const remains *nodes, size_t index) {
    return index == ROOT || (nodes[index].path && is_reachable(nodes, nodes[index].folder));
}

folder_image disk_log_replay(power_loss loss) {
    bg_arena arena = {0};
    remains *nodes = must(BG_NEW(&arena, remains, disk.node_count));
    for (size_t i = 0; i < loss.position; i++) {
        const event *done = &disk.events[i];
        if (done->action == DISK_SYNC &&
            !(loss.never_synced && bg_text_ends_with(disk.nodes[done->node].path, loss.never_synced))) {
            nodes[done->node].safe_before = i;
        }
    }

    uint64_t seed = loss.seed;
    for (size_t i = 0; i < loss.position; i++) {
        const event *done = &disk.events[i];
        if (i < disk.given_count || i < nodes[done->node].safe_before) {
            apply(nodes, done, NULL);
        } else if (loss.seed && test_random(&seed) % 2) {
            apply(nodes, done, test_random(&seed) % 4 ? NULL : &seed);
        }
    }

    folder_image image = {0};
    for (size_t i = ROOT + 1; i < disk.node_count; i++) {
        if (is_reachable(nodes, i)) {
            image_add(&image, (image_entry){nodes[i].path, disk.nodes[i].is_folder,
                                            bg_buffer_bytes(&nodes[i].content)});
        }
        bg_buffer_release(&nodes[i].content);
    }
    bg_arena_release(&arena);
    return image;
}
