/* Reading an object: which pieces to fetch, and when each is no longer needed. A request costs about as much
 * as a megabyte, so near ranges share one, and a small read fetches more than it needs. */
#include "storage/object/object_storage.h"

#include "storage/object/pieces.h"

#define SMALL_OBJECT_SIZE ((int64_t)BG_MIB)
/* Holds most footers, with their page indexes. */
#define TAIL_SIZE ((int64_t)(256 * BG_KIB))
#define SMALLEST_FETCH ((int64_t)(256 * BG_KIB))
#define LARGEST_GAP ((int64_t)(128 * BG_KIB))
#define LARGE_PIECE_FACTOR 4
#define FEWEST_LARGE_PIECES 2
/* A rank is the number of the expectation, and then how far into its range a piece starts. */
#define FRACTION_BITS 16

/* The size that a manifest gives saves asking for it: the first request is then already for the footer. */
static bg_file_range first_range(int64_t expected_size) {
    if (expected_size == BG_SIZE_WANTED) {
        return (bg_file_range){0, 1};
    }
    return expected_size > SMALL_OBJECT_SIZE && expected_size < INT64_MAX
               ? (bg_file_range){expected_size - TAIL_SIZE, TAIL_SIZE}
               : (bg_file_range){0, expected_size > 0 ? BG_MIN(expected_size, SMALL_OBJECT_SIZE)
                                                      : SMALL_OBJECT_SIZE};
}

static bergy_status fetch_first(bg_object_input *self, bg_file_range wanted, bergy_error *error) {
    bg_block *block = bg_block_create((size_t)wanted.size);
    BG_TRY_ALLOC(block, error);
    bg_http_range range = {wanted.offset, (size_t)wanted.size, block->data};
    const bergy_status status = self->store->kind->get(self->store, &self->object, &range, error);
    self->input.size = range.object_size;
    if (status != BERGY_OK || range.received == 0) {
        bg_block_release(block);
        return status;
    }
    bg_pieces_lock();
    bg_pieces_adopt(self);
    const bool is_kept =
        bg_piece_add(self, (bg_file_range){wanted.offset, (int64_t)range.received}, self, block);
    bg_pieces_unlock();
    BG_TRY_ALLOC(is_kept, error);
    return BERGY_OK;
}

static bergy_status start(bg_object_input *self, const char *location, int64_t expected_size,
                          bergy_error *error) {
    BG_TRY(bg_object_parse(location, &self->arena, &self->object, error));
    self->input.location = self->object.location;
    const bg_file_range first = first_range(expected_size);
    BG_TRY(fetch_first(self, first, error));
    if (self->input.size < 0 && first.offset > 0) {
        BG_TRY(fetch_first(self, first_range(BG_SIZE_UNKNOWN), error));
    }
    /* Only an empty object has no first byte. */
    self->input.size = BG_MAX(self->input.size, 0);
    return BERGY_OK;
}

bergy_status bg_object_open(const bg_storage *storage, const char *location, int64_t expected_size,
                            bg_input **input, bergy_error *error) {
    bg_object_input *self = bg_calloc(1, sizeof *self);
    BG_TRY_ALLOC(self, error);
    *self = (bg_object_input){{storage}, bg_store_of(storage)};
    const bergy_status status = start(self, location, expected_size, error);
    if (status != BERGY_OK) {
        bg_error_add_context(error, "cannot open %s", location);
        bg_object_close(&self->input);
        return status;
    }
    *input = &self->input;
    return BERGY_OK;
}

void bg_object_close(bg_input *input) {
    bg_object_input *self = (bg_object_input *)input;
    bg_pieces_lock();
    bg_pieces_adopt(self);
    bg_pieces_close(self);
    bg_pieces_start_due();
    bg_pieces_unlock();
    bg_arena_release(&self->arena);
    bg_free(self);
}

static int64_t end_of(bg_file_range range) {
    return range.offset + range.size;
}

static bg_piece *find_piece(const bg_object_input *self, int64_t offset) {
    bg_piece *piece = self->pieces;
    while (piece && (offset < piece->range.offset || offset >= end_of(piece->range))) {
        piece = piece->next;
    }
    return piece;
}

/* Without what the first request brought. */
static bg_file_range still_missing(const bg_object_input *self, bg_file_range range) {
    const bg_piece *last = range.size > 0 ? find_piece(self, end_of(range) - 1) : NULL;
    if (last && last->owner == self) {
        range.size = BG_MAX(last->range.offset - range.offset, 0);
    }
    return range;
}

/* Pieces that cannot be planned only cost speed. */
static void plan_range(bg_object_input *self, bg_file_range range, bool is_run, int64_t usual_size,
                       const void *owner, uint64_t rank) {
    range = still_missing(self, range);
    const int64_t count = (range.size + usual_size - 1) / usual_size;
    for (int64_t i = 0, offset = range.offset; i < count; i++) {
        const int64_t size = (end_of(range) - offset) / (count - i);
        bg_piece *piece = bg_piece_add(self, (bg_file_range){offset, size}, owner, NULL);
        if (piece) {
            piece->run = is_run ? range.offset : -1;
            bg_piece_queue(piece, rank + (uint64_t)((i << FRACTION_BITS) / count));
        }
        offset += size;
    }
}

static bool is_inside(const bg_input *input, bg_file_range range) {
    return range.offset >= 0 && range.size > 0 && range.size <= input->size - range.offset;
}

/* Larger pieces cost less. A large scan has several expectations under way, so each needs only a few. */
static int64_t choose_piece_size(const bg_input *input, const bg_file_range *ranges, size_t count) {
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += is_inside(input, ranges[i]) ? BG_MIN(ranges[i].size, input->size - total) : 0;
    }
    const int64_t usual_size = (int64_t)bg_pieces_usual_size();
    return BG_MIN(BG_MAX(total / FEWEST_LARGE_PIECES, usual_size), usual_size * LARGE_PIECE_FACTOR);
}

void bg_object_expect(bg_input *input, const bg_file_range *ranges, size_t count, const void *owner) {
    static uint64_t expectations;
    const int64_t piece_size = choose_piece_size(input, ranges, count);
    bg_object_input *self = (bg_object_input *)input;
    bg_pieces_lock();
    bg_pieces_adopt(self);
    const uint64_t rank = ++expectations << FRACTION_BITS;
    for (size_t first = 0, next = 1; first < count; first = next++) {
        bg_file_range joined = ranges[first];
        if (!is_inside(input, joined)) {
            continue;
        }
        for (; next < count && is_inside(input, ranges[next]); next++) {
            const int64_t gap = ranges[next].offset - end_of(joined);
            const int64_t size = end_of(ranges[next]) - joined.offset;
            if (gap < 0 || gap > LARGEST_GAP || size > piece_size) {
                break;
            }
            joined.size = size;
        }
        plan_range(self, joined, next == first + 1, piece_size, owner, rank);
    }
    bg_pieces_start_due();
    bg_pieces_unlock();
}

void bg_object_forget(bg_input *input, const void *owner) {
    bg_object_input *self = (bg_object_input *)input;
    bg_pieces_lock();
    bg_pieces_adopt(self);
    for (bg_piece *piece = self->pieces, *next; piece; piece = next) {
        next = piece->next;
        if (piece->owner == owner) {
            bg_piece_drop(piece);
        }
    }
    bg_pieces_start_due();
    bg_pieces_unlock();
}

/* Drops what the reader of a run has left behind, and the oldest of too many unexpected pieces. */
static void drop_passed(const bg_object_input *self, int64_t run, int64_t offset) {
    size_t unexpected = 0;
    for (bg_piece *piece = self->pieces, *next; piece; piece = next) {
        next = piece->next;
        unexpected += !piece->owner;
        if ((run >= 0 && piece->run == run && end_of(piece->range) <= offset) ||
            (!piece->owner && unexpected > BG_TRAIL_LENGTH)) {
            bg_piece_drop(piece);
        }
    }
    bg_pieces_start_due();
}

/* A reader that goes on where a fetch ended gets ever more at a time. */
static bg_file_range widen(bg_object_input *self, bg_file_range wanted) {
    int64_t size = BG_MAX(wanted.size, SMALLEST_FETCH);
    for (size_t i = 0; i < BG_TRAIL_LENGTH; i++) {
        size = end_of(self->trail[i]) == wanted.offset ? BG_MAX(size, 2 * self->trail[i].size) : size;
    }
    wanted.size = BG_MIN(BG_MIN(size, (int64_t)bg_pieces_usual_size()), self->input.size - wanted.offset);
    self->trail[self->trail_count++ % BG_TRAIL_LENGTH] = wanted;
    return wanted;
}

/* Gives the piece that holds the start of `wanted`, and its range. Called with the lock held. */
static bergy_status get_piece(bg_object_input *self, bg_file_range wanted, bg_block **block,
                              bg_file_range *held, bergy_error *error) {
    bg_piece *piece = find_piece(self, wanted.offset);
    if (!piece) {
        const bg_file_range range = widen(self, wanted);
        piece = bg_piece_add(self, range, NULL, NULL);
        BG_TRY_ALLOC(piece, error);
        piece->run = range.offset;
    }
    const int64_t run = piece->run;
    *held = piece->range;
    BG_TRY(bg_piece_await(piece, block, error));
    drop_passed(self, run, BG_MIN(end_of(wanted), end_of(*held)));
    return BERGY_OK;
}

static bergy_status copy_pieces(bg_object_input *self, bg_file_range wanted, uint8_t *to,
                                bergy_error *error) {
    while (wanted.size > 0) {
        bg_block *block;
        bg_file_range held;
        bg_pieces_lock();
        bg_pieces_adopt(self);
        const bergy_status status = get_piece(self, wanted, &block, &held, error);
        bg_pieces_unlock();
        BG_TRY(status);

        const int64_t size = BG_MIN(wanted.size, end_of(held) - wanted.offset);
        memcpy(to, block->data + (wanted.offset - held.offset), (size_t)size);
        bg_block_release(block);
        to += size;
        wanted = (bg_file_range){wanted.offset + size, wanted.size - size};
    }
    return BERGY_OK;
}

bergy_status bg_object_borrow(bg_input *input, bg_file_range range, bg_block **block, const uint8_t **start,
                              bergy_error *error) {
    bg_object_input *self = (bg_object_input *)input;
    bg_file_range held = {0};
    *block = NULL;
    bg_pieces_lock();
    bg_pieces_adopt(self);
    const bg_piece *piece = find_piece(self, range.offset);
    const bergy_status status = piece && end_of(range) <= end_of(piece->range)
                                    ? get_piece(self, range, block, &held, error)
                                    : BERGY_OK;
    bg_pieces_unlock();
    BG_TRY_IN(status, error, "cannot read %s", input->location);
    *start = *block ? (*block)->data + (range.offset - held.offset) : NULL;
    return BERGY_OK;
}

bergy_status bg_object_read(bg_input *input, int64_t offset, size_t size, void *to, bergy_error *error) {
    bg_object_input *self = (bg_object_input *)input;
    const bg_file_range wanted = {offset, (int64_t)size};
    bool is_large_and_unexpected = size > bg_pieces_usual_size();
    if (is_large_and_unexpected) {
        bg_pieces_lock();
        bg_pieces_adopt(self);
        is_large_and_unexpected = !find_piece(self, offset + wanted.size / 2);
        bg_pieces_unlock();
    }
    if (is_large_and_unexpected) {
        bg_object_expect(input, &wanted, 1, &wanted);
    }
    const bergy_status status = copy_pieces(self, wanted, to, error);
    if (is_large_and_unexpected) {
        bg_object_forget(input, &wanted);
    }
    BG_TRY_IN(status, error, "cannot read %s", input->location);
    return BERGY_OK;
}
