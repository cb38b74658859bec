#include "commit/submit.h"

#include "base/text.h"
#include "spec/metadata_diff.h"

/* What the tables show after a commit. */
typedef struct evidence {
    bool are_all_loaded;
    bool are_all_in_effect;
    bool may_hide_ours; /* a table that we changed could not be seen */
    bool has_our_snapshot;
    bool has_moved;
    const bg_name *created; /* a table that we meant to create, and that exists */
} evidence;

static evidence look_at_tables(bg_session *session, const bg_pointer_swap *swap, bergy_metadata **newest) {
    evidence seen = {.are_all_loaded = true, .are_all_in_effect = true};
    for (; swap; swap = swap->next, newest++) {
        bg_served_table table;
        const bergy_status status =
            session->catalog->kind->service->load(session, swap->name, false, &table, NULL);
        if (status != BERGY_OK) {
            /* Some servers forbid a look at a table that does not exist. */
            const bool is_absent =
                status == BERGY_NO_SUCH_TABLE || (status == BERGY_FORBIDDEN && !swap->base->file);
            seen.may_hide_ours |= swap->metadata && !is_absent;
            seen.are_all_loaded = seen.are_all_in_effect = false;
            continue;
        }
        *newest = table.metadata;
        seen.has_moved |= !bg_text_equal(swap->base->file, table.metadata->file);
        seen.created = swap->base->file ? seen.created : swap->name;
        if (swap->metadata) {
            seen.are_all_in_effect &= bg_draft_is_in_effect(swap->base, swap->metadata, table.metadata);
            seen.has_our_snapshot |= bg_draft_left_snapshot(swap->base, swap->metadata, table.metadata);
        }
    }
    return seen;
}

static bergy_status change_status(bergy_status status, const char *context, bergy_error *error) {
    bg_error_add_context(error, "%s", context);
    return bg_error_restate(error, status);
}

bergy_status bg_commit_submit(bg_session *session, const bg_pointer_swap *swaps, bergy_metadata **newest,
                              bergy_error *error) {
    const bergy_status status = session->catalog->kind->service->commit(session, swaps, newest, error);
    const bool is_refused =
        status == BERGY_COMMIT_CONFLICT || status == BERGY_TABLE_EXISTS || status == BERGY_BAD_REQUEST;
    if (status == BERGY_OK ? *newest != NULL : !is_refused && status != BERGY_COMMIT_UNKNOWN) {
        return status;
    }

    const evidence seen = look_at_tables(session, swaps, newest);
    if (status == BERGY_OK) {
        return seen.are_all_loaded ? BERGY_OK
                                   : BG_FAIL(error, BERGY_COMMIT_UNKNOWN,
                                             "the catalog took it, but the tables cannot be loaded");
    }
    if (!is_refused) {
        return seen.are_all_in_effect ? BERGY_OK : status;
    }
    /* A gateway may have sent it twice, and some servers commit their tables one by one. */
    if (seen.has_our_snapshot) {
        return seen.are_all_in_effect
                   ? BERGY_OK
                   : change_status(BERGY_COMMIT_UNKNOWN, "the catalog refused it, yet took a part", error);
    }
    if (seen.may_hide_ours) {
        return change_status(BERGY_COMMIT_UNKNOWN, "the table cannot be loaded to confirm the refusal",
                             error);
    }
    if (seen.created) {
        return BG_FAIL(error, BERGY_TABLE_EXISTS, "Table %s already exists", seen.created->text);
    }
    /* Some servers call a stale sequence number or row id a bad request. */
    return status == BERGY_BAD_REQUEST && seen.has_moved
               ? change_status(BERGY_COMMIT_CONFLICT, "another writer committed first", error)
               : status;
}
