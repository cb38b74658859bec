#include "storage/object/pieces.h"

#include "base/cancel.h"
#include "base/pool.h"
#include "base/resources.h"

#include <inttypes.h>

#define LARGEST_BUDGET (256 * BG_MIB)
#define SHARE_OF_MEMORY_LIMIT 8
#define PIECES_IN_BUDGET 64
#define SMALLEST_PIECE (256 * BG_KIB)
#define LARGEST_PIECE (4 * BG_MIB)
#define FEWEST_FETCHERS 16
#define FETCHERS_PER_THREAD 2
#define MOST_FETCHERS 64

static struct {
    pthread_mutex_t lock;
    pthread_cond_t settled;
    bg_piece *due; /* by rank */
    size_t memory; /* of the pieces that are not merely planned */
    size_t fetchers;
    uint64_t generation;
} shared = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

void bg_pieces_unlock(void) {
    pthread_mutex_unlock(&shared.lock);
}

static void restart_in_child(void) {
    pthread_cond_init(&shared.settled, NULL);
    shared.due = NULL;
    shared.memory = 0;
    shared.fetchers = 0;
    shared.generation++;
    bg_pieces_unlock();
}

static void guard_against_fork(void) {
    bg_block_guard_against_fork();
    pthread_atfork(bg_pieces_lock, bg_pieces_unlock, restart_in_child);
}

void bg_pieces_lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_against_fork);
    pthread_mutex_lock(&shared.lock);
}

static size_t budget(void) {
    return BG_MIN(bergy_runtime_memory_limit() / SHARE_OF_MEMORY_LIMIT, LARGEST_BUDGET);
}

size_t bg_pieces_usual_size(void) {
    return BG_MAX(BG_MIN(budget() / PIECES_IN_BUDGET, LARGEST_PIECE), SMALLEST_PIECE);
}

void bg_pieces_adopt(bg_object_input *input) {
    if (input->generation != shared.generation) {
        input->generation = shared.generation;
        input->pieces = NULL;
        input->fetch_count = 0;
    }
}

bg_piece *bg_piece_add(bg_object_input *input, bg_file_range range, const void *owner, bg_block *block) {
    bg_piece *piece = bg_calloc(1, sizeof *piece);
    if (!piece) {
        bg_block_release(block);
        return NULL;
    }
    *piece = (bg_piece){input,
                        range,
                        owner,
                        -1,
                        .state = block ? BG_PIECE_SETTLED : BG_PIECE_PLANNED,
                        .block = block,
                        .next = input->pieces};
    input->pieces = piece;
    shared.memory += block ? (size_t)range.size : 0;
    return piece;
}

void bg_piece_queue(bg_piece *piece, uint64_t rank) {
    bg_piece **link = &shared.due;
    while (*link && (*link)->rank <= rank) {
        link = &(*link)->next_due;
    }
    piece->rank = rank;
    piece->next_due = *link;
    *link = piece;
}

static void unqueue(const bg_piece *piece) {
    for (bg_piece **link = &shared.due; *link; link = &(*link)->next_due) {
        if (*link == piece) {
            *link = piece->next_due;
            return;
        }
    }
}

static void free_if_unused(bg_piece *piece) {
    if (!piece->input && piece->waiters == 0 && piece->state != BG_PIECE_FETCHING) {
        shared.memory -= piece->state == BG_PIECE_SETTLED ? (size_t)piece->range.size : 0;
        bg_block_release(piece->block);
        bg_free(piece);
    }
}

void bg_piece_drop(bg_piece *piece) {
    bg_piece **link = &piece->input->pieces;
    while (*link != piece) {
        link = &(*link)->next;
    }
    *link = piece->next;
    piece->input = NULL;
    if (piece->state == BG_PIECE_PLANNED) {
        unqueue(piece);
    }
    free_if_unused(piece);
}

static bergy_status download(const bg_object_input *input, bg_file_range wanted, bg_block *block,
                             bergy_error *error) {
    BG_TRY_ALLOC(block, error);
    bg_http_range range = {wanted.offset, (size_t)wanted.size, block->data};
    BG_TRY(input->store->kind->get(input->store, &input->object, &range, error));
    return range.object_size == input->input.size && range.received == range.size
               ? BERGY_OK
               : BG_FAIL(error, BERGY_IO_FAILED, "it changed while it was read");
}

/* Drops the lock on the way. */
static void fetch(bg_piece *piece) {
    bg_object_input *input = piece->input;
    unqueue(piece);
    piece->state = BG_PIECE_FETCHING;
    input->fetch_count++;
    shared.memory += (size_t)piece->range.size;
    bg_pieces_unlock();

    bg_block *block = bg_block_create((size_t)piece->range.size);
    bg_cancel_scope scope;
    bg_cancel_enter(&scope, &input->is_cancelled);
    if (download(input, piece->range, block, &piece->failure) != BERGY_OK) {
        bg_block_release(block);
        block = NULL;
    }
    bg_cancel_leave(&scope);

    bg_pieces_lock();
    piece->block = block;
    piece->state = BG_PIECE_SETTLED;
    input->fetch_count--;
    pthread_cond_broadcast(&shared.settled);
}

static void *fetch_due(void *unused) {
    (void)unused;
    bg_pieces_lock();
    while (shared.due && shared.memory < budget()) {
        bg_piece *piece = shared.due;
        fetch(piece);
        free_if_unused(piece);
    }
    shared.fetchers--;
    bg_pieces_unlock();
    return NULL;
}

/* Threads that cannot be started only cost speed. */
void bg_pieces_start_due(void) {
    const size_t most =
        BG_MIN(BG_MAX(FETCHERS_PER_THREAD * bergy_runtime_threads(), FEWEST_FETCHERS), MOST_FETCHERS);
    size_t memory = shared.memory;
    pthread_t thread;
    for (const bg_piece *piece = shared.due; piece && memory < budget() && shared.fetchers < most &&
                                             bg_thread_start(&thread, NULL, fetch_due, NULL);
         piece = piece->next_due) {
        pthread_detach(thread);
        shared.fetchers++;
        memory += (size_t)piece->range.size;
    }
}

/* The pool's lock is never taken under ours, since a fork takes both. */
static void wait_while_fetching(const bg_piece *piece) {
    bg_object_input *input = piece->input;
    bg_pieces_unlock();
    bg_pool_begin_waiting();
    bg_pieces_lock();
    while (piece->state == BG_PIECE_FETCHING) {
        bg_cancel_wait(&shared.settled, &shared.lock);
        bg_cancel_pass_on(&input->is_cancelled, bg_pieces_unlock, bg_pieces_lock);
    }
    bg_pieces_unlock();
    bg_pool_end_waiting();
    bg_pieces_lock();
}

bergy_status bg_piece_await(bg_piece *piece, bg_block **block, bergy_error *error) {
    piece->waiters++;
    if (piece->state == BG_PIECE_PLANNED) {
        fetch(piece);
    } else if (piece->state == BG_PIECE_FETCHING) {
        wait_while_fetching(piece);
    }
    piece->waiters--;
    *block = bg_block_retain(piece->block);
    const bergy_status status = *block ? BERGY_OK : bg_error_copy(error, &piece->failure);
    free_if_unused(piece);
    return status;
}

void bg_pieces_close(bg_object_input *input) {
    for (bg_piece *piece = input->pieces, *next; piece; piece = next) {
        next = piece->next;
        bg_piece_drop(piece);
    }
    input->is_cancelled = true;
    while (input->fetch_count > 0) {
        pthread_cond_wait(&shared.settled, &shared.lock);
    }
}
