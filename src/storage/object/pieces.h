/* Pieces of objects, fetched ahead of their readers by short-lived threads, within one budget for the
 * process. A reader that needs a piece which has not started fetches it itself, so nothing waits for the
 * budget.
 *
 * One lock guards all pieces, and every function here but the first three is called with it held. */
#ifndef BG_STORAGE_OBJECT_PIECES_H
#define BG_STORAGE_OBJECT_PIECES_H

#include "base/block.h"
#include "storage/object/store.h"

#define BG_TRAIL_LENGTH 32

typedef struct bg_object_input {
    bg_input input;
    bg_store *store;
    bg_object object;
    bg_arena arena;
    struct bg_piece *pieces;  /* the newest first */
    atomic_bool is_cancelled; /* nobody wants its pieces any more */
    size_t fetch_count;       /* under way, of dropped pieces too */
    /* The latest reads that nobody expected, to tell when one goes on. */
    bg_file_range trail[BG_TRAIL_LENGTH];
    size_t trail_count;
    uint64_t generation; /* of the process, which a fork changes */
} bg_object_input;

typedef enum bg_piece_state {
    BG_PIECE_PLANNED,
    BG_PIECE_FETCHING,
    BG_PIECE_SETTLED,
} bg_piece_state;

typedef struct bg_piece {
    bg_object_input *input; /* NULL once dropped */
    bg_file_range range;
    const void *owner;
    /* Where the range starts that it is part of, if that is read from front to back; else -1. */
    int64_t run;
    uint64_t rank; /* lower is fetched first */

    bg_piece_state state;
    bg_block *block; /* NULL after a failure */
    bergy_error failure;
    size_t waiters;
    struct bg_piece *next;
    struct bg_piece *next_due;
} bg_piece;

void bg_pieces_lock(void);
void bg_pieces_unlock(void);
size_t bg_pieces_usual_size(void);

/* In the child of a fork, makes an input start afresh. Call it first. */
void bg_pieces_adopt(bg_object_input *input);

/* Plans a piece, or with a block, takes that. NULL when out of memory. */
bg_piece *bg_piece_add(bg_object_input *input, bg_file_range range, const void *owner, bg_block *block);
/* Has a planned piece fetched in the background, in its turn. */
void bg_piece_queue(bg_piece *piece, uint64_t rank);
void bg_pieces_start_due(void);

/* Gives a reference to the piece's bytes. It drops the lock on the way, and the piece may then be gone. */
bergy_status bg_piece_await(bg_piece *piece, bg_block **block, bergy_error *error);

void bg_piece_drop(bg_piece *piece);
/* Drops all, and waits for their requests. */
void bg_pieces_close(bg_object_input *input);

#endif
