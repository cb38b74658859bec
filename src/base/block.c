/* Blocks come in three sizes. Small ones are on the heap, and giant ones are mappings of their own. The
 * rest are runs of units in segments of huge pages. The lowest free run is taken, so that a stream keeps
 * reusing the same warm memory, and a few idle huge pages are held. More, up to the memory budget,
 * are the system's to take when it needs them. The rest go back at once. */
#include "base/block.h"

#include "base/bytes.h"
#include "base/resources.h"

#include <pthread.h>
#include <sys/mman.h>

#define ALIGNMENT ((size_t)64)
#define UNIT_SIZE (8 * BG_KIB)
#define HUGE_PAGE_SIZE (2 * BG_MIB)
#define SEGMENT_SIZE (64 * BG_MIB)
#define LARGEST_RUN_SIZE (SEGMENT_SIZE / 2)
#define MOST_HELD_PAGES (256 * BG_MIB / HUGE_PAGE_SIZE)

#define SEGMENT_UNITS (SEGMENT_SIZE / UNIT_SIZE)
#define SEGMENT_PAGES (SEGMENT_SIZE / HUGE_PAGE_SIZE)
#define PAGE_UNITS (HUGE_PAGE_SIZE / UNIT_SIZE)
#define WORD_BITS ((size_t)64)

#ifdef BG_CHECK_MEMORY
#define LARGEST_HEAP_SIZE SIZE_MAX
#else
#define LARGEST_HEAP_SIZE (32 * BG_KIB)
#endif

typedef struct segment {
    struct segment *next;
    uint8_t *base;
    uint64_t used[SEGMENT_UNITS / WORD_BITS];
    size_t known_too_long; /* no free run has this many units */
    uint16_t page_units_used[SEGMENT_PAGES];
    bool page_is_idle[SEGMENT_PAGES]; /* wholly free, but still resident */
} segment;

/* Stands at the start of a block's memory. */
typedef struct header {
    bg_block block;
    size_t extent; /* of the whole memory */
    segment *segment;
} header;

_Static_assert(sizeof(header) <= ALIGNMENT, "the data follows one alignment later");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static segment *segments;
static atomic_size_t idle_pages;

static void lock_segments(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_segments(void) {
    pthread_mutex_unlock(&lock);
}

static void guard_against_fork(void) {
    pthread_atfork(lock_segments, unlock_segments, unlock_segments);
}

void bg_block_guard_against_fork(void) {
    pthread_once(&once, guard_against_fork);
}

static size_t round_up(size_t size, size_t step) {
    return (size + step - 1) / step * step;
}

static uint8_t *map_huge_pages(size_t size) {
    uint8_t *mapping =
        mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        return NULL;
    }

    const size_t lead = round_up((uintptr_t)mapping, HUGE_PAGE_SIZE) - (uintptr_t)mapping;
    if (lead) {
        munmap(mapping, lead);
    }
    munmap(mapping + lead + size, HUGE_PAGE_SIZE - lead);
#ifdef MADV_HUGEPAGE
    madvise(mapping + lead, size, MADV_HUGEPAGE);
#endif
    return mapping + lead;
}

/* The first unit at or after `from` that is used, or is free; SEGMENT_UNITS if none is. */
static size_t find_unit(const segment *in, size_t from, bool used) {
    while (from < SEGMENT_UNITS) {
        const uint64_t word = in->used[from / WORD_BITS];
        const uint64_t wanted = (used ? word : ~word) >> (from % WORD_BITS);
        if (wanted) {
            return from + (size_t)__builtin_ctzll(wanted);
        }
        from = round_up(from + 1, WORD_BITS);
    }
    return SEGMENT_UNITS;
}

static size_t find_free_run(segment *in, size_t units) {
    if (units >= in->known_too_long) {
        return SEGMENT_UNITS;
    }
    for (size_t start = find_unit(in, 0, false); start < SEGMENT_UNITS;) {
        const size_t end = find_unit(in, start, true);
        if (end - start >= units) {
            return start;
        }
        start = find_unit(in, end, false);
    }
    in->known_too_long = units;
    return SEGMENT_UNITS;
}

static void take_units(segment *in, size_t start, size_t end) {
    for (size_t unit = start; unit < end; unit++) {
        const size_t page = unit / PAGE_UNITS;
        in->used[unit / WORD_BITS] |= UINT64_C(1) << (unit % WORD_BITS);
        in->page_units_used[page]++;
        if (in->page_is_idle[page]) {
            in->page_is_idle[page] = false;
            idle_pages--;
        }
    }
}

static void mark_free(segment *in, size_t unit) {
    in->used[unit / WORD_BITS] &= ~(UINT64_C(1) << (unit % WORD_BITS));
    in->page_units_used[unit / PAGE_UNITS]--;
    in->known_too_long = SIZE_MAX;
}

/* Zeroing fresh pages is a third of a large scan, so the next one should find these again. */
static size_t most_idle_pages(void) {
    return bergy_runtime_memory_limit() / HUGE_PAGE_SIZE;
}

/* The page counts as used meanwhile, so that the slow call needs no lock. */
static void offer_to_system(segment *in, size_t page) {
    uint8_t *memory = in->base + page * HUGE_PAGE_SIZE;
    const bool is_kept = idle_pages < most_idle_pages() && madvise(memory, HUGE_PAGE_SIZE, MADV_FREE) == 0;
    if (!is_kept) {
        madvise(memory, HUGE_PAGE_SIZE, MADV_DONTNEED);
    }

    lock_segments();
    for (size_t unit = page * PAGE_UNITS; unit < (page + 1) * PAGE_UNITS; unit++) {
        mark_free(in, unit);
    }
    in->page_is_idle[page] = is_kept;
    idle_pages += is_kept;
    unlock_segments();
}

static void return_units(segment *in, size_t start, size_t end) {
    size_t surplus[SEGMENT_PAGES];
    size_t surplus_count = 0;

    lock_segments();
    for (size_t unit = start; unit < end; unit++) {
        const size_t page = unit / PAGE_UNITS;
        mark_free(in, unit);
        if (in->page_units_used[page] > 0) {
            continue;
        }
        if (idle_pages < BG_MIN(MOST_HELD_PAGES, most_idle_pages())) {
            in->page_is_idle[page] = true;
            idle_pages++;
        } else {
            take_units(in, page * PAGE_UNITS, (page + 1) * PAGE_UNITS);
            surplus[surplus_count++] = page;
        }
    }
    unlock_segments();

    for (size_t i = 0; i < surplus_count; i++) {
        offer_to_system(in, surplus[i]);
    }
}

static segment *create_segment(void) {
    segment *created = bg_calloc(1, sizeof *created);
    uint8_t *base = created ? map_huge_pages(SEGMENT_SIZE) : NULL;
    if (!base) {
        bg_free(created);
        return NULL;
    }
    created->base = base;
    created->known_too_long = SIZE_MAX;
    return created;
}

static header *take_run(size_t extent) {
    bg_block_guard_against_fork();
    const size_t units = extent / UNIT_SIZE;

    lock_segments();
    for (segment **in = &segments;; in = &(*in)->next) {
        *in = *in ? *in : create_segment();
        if (!*in) {
            break;
        }
        const size_t start = find_free_run(*in, units);
        if (start < SEGMENT_UNITS) {
            take_units(*in, start, start + units);
            header *run = (header *)((*in)->base + start * UNIT_SIZE);
            segment *owner = *in;
            /* Touching the memory may fault in a huge page, which must not hold up other threads. */
            unlock_segments();
            run->segment = owner;
            return run;
        }
    }
    unlock_segments();
    return NULL;
}

/* Gives back all of a run but its first `extent` bytes. */
static void shorten_run(header *run, size_t extent) {
    segment *in = run->segment;
    const size_t offset = (size_t)((uint8_t *)run - in->base);
    const size_t end = (offset + run->extent) / UNIT_SIZE;
    run->extent = extent;
    return_units(in, (offset + extent) / UNIT_SIZE, end);
}

static void destroy(bg_block *block) {
    header *memory = (header *)block;
    if (memory->segment) {
        shorten_run(memory, 0);
    } else if (memory->extent > LARGEST_HEAP_SIZE) {
        munmap(memory, memory->extent);
    } else {
        bg_free(memory);
    }
}

bg_block *bg_block_create(size_t size) {
    if (size > SIZE_MAX / 2 || bg_alloc_should_fail()) {
        return NULL;
    }

    size_t extent = ALIGNMENT + size + BG_BLOCK_PADDING;
    const bool is_small = extent + ALIGNMENT <= LARGEST_HEAP_SIZE;
    header *memory;
    if (is_small) {
        extent += ALIGNMENT;
        memory = bg_malloc(extent);
    } else if (extent <= LARGEST_RUN_SIZE) {
        extent = round_up(extent, UNIT_SIZE);
        memory = take_run(extent);
    } else {
        extent = round_up(extent, HUGE_PAGE_SIZE);
        memory = (header *)map_huge_pages(extent);
    }
    if (!memory) {
        return NULL;
    }

    if (is_small) {
        memory->segment = NULL;
    }
    const size_t lead = round_up((uintptr_t)(memory + 1), ALIGNMENT) - (uintptr_t)memory;
    memory->block = (bg_block){(uint8_t *)memory + lead, size, 1, destroy};
    memory->extent = extent;
    return &memory->block;
}

bool bg_block_resize(bg_block **block, size_t size, size_t keep) {
    header *memory = (header *)*block;
    if (memory && size <= memory->block.size) {
        const size_t extent = round_up(ALIGNMENT + size + BG_BLOCK_PADDING, UNIT_SIZE);
        if (memory->segment && extent < memory->extent) {
            shorten_run(memory, extent);
        }
        memory->block.size = size;
        return true;
    }

    bg_block *larger = bg_block_create(size);
    if (!larger) {
        return false;
    }
    if (memory) {
        memcpy(larger->data, memory->block.data, BG_MIN(keep, memory->block.size));
    }
    bg_block_release(*block);
    *block = larger;
    return true;
}
