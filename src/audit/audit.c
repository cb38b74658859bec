/* An audit's life, and the loop that checks and publishes. */
#include "audit/graft.h"
#include "base/resources.h"
#include "base/sized.h"
#include "commit/audit_branch.h"
#include "commit/snapshot.h"
#include "spec/table_properties.h"

/* No lock is held while checks run, so of several audits at once each round may let only one through. */
#define USUAL_RECHECKS 20

static void forget_findings(bergy_audit *audit) {
    for (size_t i = 0; i < audit->finding_count; i++) {
        bg_arena_release(&audit->findings[i].arena);
    }
    bg_free(audit->findings);
    bergy_metadata_free(audit->checked);
    audit->findings = NULL;
    audit->finding_count = 0;
    audit->checked = NULL;
}

static void free_all_but_transaction(bergy_audit *audit) {
    forget_findings(audit);
    bg_arena_release(&audit->arena);
    bg_free(audit);
}

static bergy_status start(bergy_audit *audit, const char *target, bergy_error *error) {
    audit->target = bg_arena_text(&audit->arena, target);
    BG_TRY_ALLOC(audit->target, error);
    BG_TRY(bg_snapshot_check_branch(audit->transaction->current, target, error));
    BG_TRY(bg_audit_branch_name(&audit->arena, &audit->branch, error));
    BG_TRY(bg_graft_check_scope(audit, error));
    const bergy_transaction *transaction = audit->transaction;
    audit->origin = bg_read_point_of(transaction, bg_snapshot_parent_on(transaction->base, target));
    return bg_audit_save(audit, error);
}

bergy_status bergy_audit_begin(bergy_transaction *transaction, const bergy_audit_options *options,
                               bergy_audit **audit, bergy_error *error) {
    bergy_audit_options full;
    bg_sized_read(&full, sizeof full, options);
    *audit = NULL;
    BG_TRY(bg_transaction_check_open(transaction, error));
    if (transaction->is_audited) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the transaction has an audit already");
    }
    bergy_audit *begun = bg_calloc(1, sizeof *begun);
    BG_TRY_ALLOC(begun, error);
    begun->transaction = transaction;

    const bergy_status status = start(begun, full.branch ? full.branch : BG_MAIN_BRANCH, error);
    if (status != BERGY_OK) {
        /* A rebase may have stopped halfway. */
        transaction->outcome = status == BERGY_COMMIT_UNKNOWN ? BG_OUTCOME_UNKNOWN : BG_OUTCOME_FAILED;
        free_all_but_transaction(begun);
        return status;
    }
    transaction->is_audited = true;
    *audit = begun;
    return BERGY_OK;
}

const char *bergy_audit_branch(const bergy_audit *audit) {
    return audit->branch;
}

void bergy_audit_table(const bergy_audit *audit, bergy_table **table) {
    *table = bg_table_retain(audit->transaction->table);
}

const bergy_check_result *bergy_audit_result_at(const bergy_audit *audit, size_t index) {
    return index < audit->finding_count ? &audit->findings[index].result : NULL;
}

bergy_status bergy_audit_abandon(bergy_audit *audit, bergy_error *error) {
    bergy_transaction *transaction = audit->transaction;
    if (transaction->outcome != BG_OUTCOME_OPEN && !audit->owes_withdrawal) {
        return BERGY_OK;
    }
    const bergy_status status = bg_audit_withdraw(audit, error);
    audit->owes_withdrawal = status != BERGY_OK && status != BERGY_COMMIT_UNKNOWN;
    const bool keeps_files = status == BERGY_COMMIT_UNKNOWN || audit->saved.count > 0;
    transaction->outcome = keeps_files ? BG_OUTCOME_UNKNOWN : BG_OUTCOME_FAILED;
    if (!keeps_files) {
        bg_transaction_discard(transaction, BG_FILE_ATTEMPT, 0);
        bg_transaction_discard(transaction, BG_FILE_STAGED, 0);
    }
    return status;
}

void bergy_audit_free(bergy_audit *audit) {
    if (audit) {
        bergy_error unheard;
        (void)bergy_audit_abandon(audit, &unheard);
        bergy_transaction_free(audit->transaction);
        free_all_but_transaction(audit);
    }
}

/* The cause stays the error, and a failure to clean up is added to it. */
static bergy_status abandon_after(bergy_audit *audit, bergy_status status, bergy_error *error) {
    bergy_error second;
    if (status != BERGY_OK && bergy_audit_abandon(audit, &second) != BERGY_OK && error) {
        const bergy_error first = *error;
        bg_error_set(error, status, "%s (the branch %s may be left to sweep: %s)", first.message,
                     audit->branch, second.message);
    }
    return status;
}

static bergy_status check_open(const bergy_audit *audit, bergy_error *error) {
    return audit->transaction->outcome == BG_OUTCOME_OPEN
               ? bg_graft_check_scope(audit, error)
               : BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the audit has ended; begin another");
}

bergy_status bergy_audit_save(bergy_audit *audit, bergy_error *error) {
    const bergy_status status = check_open(audit, error);
    return abandon_after(audit, status == BERGY_OK ? bg_audit_save(audit, error) : status, error);
}

static bergy_status run_checks(const bergy_publication *publication, const bergy_monitor *monitor,
                               bergy_error *error) {
    bergy_audit *audit = publication->audit;
    const bergy_transaction *transaction = audit->transaction;
    if (audit->checked == transaction->current) {
        return BERGY_OK;
    }
    forget_findings(audit);
    audit->checked = bg_metadata_retain(transaction->current);
    audit->findings = bg_calloc(publication->check_count, sizeof *audit->findings);
    BG_TRY_ALLOC(audit->findings, error);

    const bg_check_subject subject = {transaction->table, audit->checked, audit->target, transaction->base};
    for (; audit->finding_count < publication->check_count; audit->finding_count++) {
        bg_finding *finding = &audit->findings[audit->finding_count];
        const bergy_status status =
            bg_check_judge(publication->checks[audit->finding_count], &subject, monitor, finding, error);
        if (status != BERGY_OK) {
            bg_arena_release(&finding->arena);
            return status;
        }
    }
    return BERGY_OK;
}

static void describe_failures(const bergy_audit *audit, bg_buffer *text) {
    bool is_named = false;
    for (size_t i = 0; i < audit->finding_count; i++) {
        const bergy_check_result *result = &audit->findings[i].result;
        if (!result->has_passed) {
            bg_buffer_append_text(text, text->size ? "; " : "");
            if (!is_named) {
                bg_buffer_append_format(
                    text, "%s failed its audit, and is unchanged: ", audit->transaction->table->name);
            }
            bg_buffer_append_format(text, "%s: %s", result->name, result->message);
            is_named = true;
        }
    }
}

static bergy_status require_passes(const bergy_publication *publications, size_t count, bergy_error *error) {
    for (size_t i = 0; i < count; i++) {
        const bergy_audit *audit = publications[i].audit;
        if (audit->checked != audit->transaction->current || audit->transaction->outcome != BG_OUTCOME_OPEN) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a check changed the audit of %s",
                           audit->transaction->table->name);
        }
    }
    bg_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        describe_failures(publications[i].audit, &text);
    }
    bergy_status status = bg_buffer_check(&text, error);
    if (status == BERGY_OK && text.size > 0) {
        status = BG_FAIL(error, BERGY_CHECK_FAILED, "%.*s", (int)BG_MIN(text.size, BERGY_ERROR_MESSAGE_SIZE),
                         (const char *)text.data);
    }
    bg_buffer_release(&text);
    return status;
}

static bergy_status check_all(const bergy_publication *publications, size_t count,
                              const bergy_monitor *monitor, bergy_error *error) {
    for (size_t i = 0; i < count; i++) {
        BG_TRY(check_open(publications[i].audit, error));
        BG_TRY(bg_audit_catch_up(publications[i].audit, error));
        BG_TRY(run_checks(&publications[i], monitor, error));
    }
    BG_TRY(require_passes(publications, count, error));
    return bg_monitor_report(monitor, 0, -1, error);
}

static bergy_status publish(const bergy_publication *publications, size_t count, const bergy_monitor *monitor,
                            bergy_error *error) {
    int64_t rechecks = USUAL_RECHECKS;
    BG_TRY(bg_properties_get_int(&publications->audit->transaction->current->properties, BG_PROPERTY_RETRIES,
                                 0, INT32_MAX, &rechecks, error));
    for (int64_t round = 0;; round++) {
        BG_TRY(check_all(publications, count, monitor, error));
        bool is_stale;
        const bergy_status status = bg_audit_commit(publications, count, &is_stale, error);
        if (!is_stale) {
            return status;
        }
        if (round >= rechecks) {
            bg_error_add_context(error, "gave up after %d attempts (see " BG_PROPERTY_RETRIES ")",
                                 (int)round + 1);
            return status;
        }
    }
}

static bergy_status publish_in_turn(const bergy_publication *publications, size_t count,
                                    const bergy_monitor *monitor, bergy_error *error) {
    BG_TRY(check_all(publications, count, monitor, error));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(publish(&publications[i], 1, monitor, error));
    }
    return BERGY_OK;
}

static bergy_status read_publications(const bergy_publication *given, size_t count, bergy_publication *full,
                                      bergy_error *error) {
    BG_TRY(bg_sized_check_array(given, count, "bergy_publication", error));
    BG_TRY_ALLOC(full, error);
    for (size_t i = 0; i < count; i++) {
        bg_sized_read_at(&full[i], sizeof *full, given, i);
    }
    return BERGY_OK;
}

static bergy_status publish_or_abandon(const bergy_publication *given, size_t count, bool is_atomic,
                                       const bergy_monitor *monitor, bergy_error *error) {
    bg_arena arena = {0};
    bergy_publication *publications = BG_NEW(&arena, bergy_publication, count);
    bergy_status status = read_publications(given, count, publications, error);
    if (status == BERGY_OK && count > 0) {
        status = (is_atomic ? publish : publish_in_turn)(publications, count, monitor, error);
    }
    bg_arena_release(&arena);

    for (size_t i = 0; i < count; i++) {
        bergy_publication publication;
        bg_sized_read_at(&publication, sizeof publication, given, i);
        if (publication.audit) {
            (void)abandon_after(publication.audit, status, error);
        }
    }
    return status;
}

bergy_status bergy_audit_publish_all(const bergy_publication *publications, size_t count,
                                     const bergy_monitor *monitor, bergy_error *error) {
    return publish_or_abandon(publications, count, true, monitor, error);
}

bergy_status bergy_audit_publish_each(const bergy_publication *publications, size_t count,
                                      const bergy_monitor *monitor, bergy_error *error) {
    return publish_or_abandon(publications, count, false, monitor, error);
}

bergy_status bergy_audit_publish(bergy_audit *audit, const bergy_check *const *checks, size_t check_count,
                                 const bergy_monitor *monitor, bergy_error *error) {
    const bergy_publication publication = {sizeof publication, audit, checks, check_count};
    return bergy_audit_publish_all(&publication, 1, monitor, error);
}
