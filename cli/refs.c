/* The commands for branches and tags: branch, tag, publish and rollback. */
#include "command.h"
#include "print.h"

#include <inttypes.h>
#include <string.h>

#define MAIN_BRANCH "main"

static const option_spec snapshot_option = {"snapshot", "ID",
                                            "point it at this snapshot (default: the current)"};
static const option_spec ref_option = {"ref", "REF", "point it at the head of this branch or tag"};
static const option_spec replace_option = {"replace", NULL, "move it, if it exists"};
static const option_spec rename_option = {"rename", "NEW_NAME", "rename it"};
static const option_spec delete_option = {"delete", NULL, "remove it; its snapshots stay until they expire"};
static const option_spec max_ref_age_option = {"max-ref-age", "AGE",
                                               "expiry removes it when its snapshot is older, such as 30d"};
static const option_spec max_snapshot_age_option = {"max-snapshot-age", "AGE",
                                                    "expiry keeps its younger snapshots"};
static const option_spec min_snapshots_option = {"min-snapshots", "N",
                                                 "expiry keeps so many of its snapshots"};

static const option_spec onto_option = {"branch", "BRANCH", "move this branch, not main"};
static const option_spec pick_option = {"snapshot", "ID", "cherry-pick this snapshot, in place of BRANCH"};
static const option_spec delete_published_option = {"delete", NULL, "remove BRANCH in the same commit"};
static const option_spec back_to_option = {"snapshot", "ID", "go back to this ancestor"};
static const option_spec back_to_ref_option = {"ref", "REF",
                                               "go back to this tag, or the head of this branch"};
static const option_spec as_of_option = {"as-of", "TIME",
                                         "go back to the last ancestor from before this time"};
static const option_spec force_option = {"force", NULL,
                                         "accept a snapshot that is no ancestor, as to undo a rollback"};

static bool find_ref(const bergy_metadata *metadata, const char *name, bergy_ref_info *ref) {
    *ref = (bergy_ref_info)BERGY_INIT(bergy_ref_info);
    for (size_t i = 0; bergy_metadata_ref_at(metadata, i, ref); i++) {
        if (strcmp(ref->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void json_setting(const char *key, int64_t value) {
    if (value > 0) {
        json_integer(key, value);
    } else {
        json_text(key, NULL);
    }
}

static void json_ref(const bergy_ref_info *ref) {
    json_open(NULL, '{');
    json_text("name", ref->name);
    json_integer("snapshot_id", ref->snapshot_id);
    json_setting("max_ref_age_ms", ref->max_ref_age_ms);
    json_setting("max_snapshot_age_ms", ref->max_snapshot_age_ms);
    json_setting("min_snapshots_to_keep", ref->min_snapshots_to_keep);
    json_close('}');
}

static bergy_status list_refs(invocation *call, bool lists_tags) {
    const bool is_json = option(call, &json_option);
    TRY(open_table(call));
    if (is_json) {
        json_open(NULL, '[');
    }
    bergy_ref_info ref = BERGY_INIT(bergy_ref_info);
    for (size_t i = 0; bergy_metadata_ref_at(call->metadata, i, &ref); i++) {
        if (ref.is_tag == lists_tags && is_json) {
            json_ref(&ref);
        } else if (ref.is_tag == lists_tags) {
            print("%-20" PRId64 " ", ref.snapshot_id);
            print_escaped(stdout, ref.name);
            print("\n");
        }
    }
    if (is_json) {
        json_close(']');
    }
    return BERGY_OK;
}

static bergy_status commit_ref(invocation *call, const char *name) {
    TRY(bergy_transaction_commit(call->transaction, &call->error));
    bergy_metadata_free(call->metadata);
    bergy_transaction_metadata(call->transaction, &call->metadata);

    bergy_ref_info ref;
    const bool exists = find_ref(call->metadata, name, &ref);
    if (option(call, &json_option)) {
        json_open(NULL, '{');
        json_text("table", call->operands.items[0]);
        json_text("name", name);
        if (exists) {
            json_integer("snapshot_id", ref.snapshot_id);
        } else {
            json_text("snapshot_id", NULL);
        }
        json_close('}');
    } else if (exists) {
        print("%s of %s is at snapshot %" PRId64 "\n", ESCAPED(name), ESCAPED(call->operands.items[0]),
              ref.snapshot_id);
    } else {
        print("Removed %s from %s\n", ESCAPED(name), ESCAPED(call->operands.items[0]));
    }
    return BERGY_OK;
}

static bergy_status read_target(invocation *call, bergy_ref_change *change) {
    TRY(option_number(call, &snapshot_option, &change->has_snapshot_id, &change->snapshot_id));
    change->target_ref = option(call, &ref_option);
    return change->has_snapshot_id && change->target_ref ? MISUSE(call, "give --snapshot or --ref, not both")
                                                         : BERGY_OK;
}

static bergy_status read_retention(invocation *call, bergy_ref_change *change) {
    TRY(option_age(call, &max_ref_age_option, &change->max_ref_age_ms));
    TRY(option_age(call, &max_snapshot_age_option, &change->max_snapshot_age_ms));
    return option_count(call, &min_snapshots_option, &change->min_snapshots_to_keep);
}

static bergy_status run_ref(invocation *call, bool is_tag) {
    bergy_ref_change change = {sizeof change, .is_tag = is_tag, .new_name = option(call, &rename_option)};
    TRY(read_target(call, &change));
    TRY(read_retention(call, &change));
    const bool replaces = option(call, &replace_option);
    const bool deletes = option(call, &delete_option);
    const bool moves = change.has_snapshot_id || change.target_ref || replaces;
    const bool retains = change.max_ref_age_ms || change.max_snapshot_age_ms || change.min_snapshots_to_keep;
    if (call->operands.count == 1) {
        return moves || retains || deletes || change.new_name
                   ? MISUSE(call, "the name of the %s is missing", call->command->name)
                   : list_refs(call, is_tag);
    }
    if (moves + deletes + (change.new_name != NULL) > 1 || (deletes && retains)) {
        return MISUSE(call, "move, rename or delete a %s, but one at a time", call->command->name);
    }

    TRY(begin_transaction(call));
    change.name = call->operands.items[1];
    bergy_ref_info existing;
    if (deletes || change.new_name) {
        change.kind = deletes ? BERGY_REF_REMOVE : BERGY_REF_RENAME;
    } else if (retains && !moves && find_ref(call->metadata, change.name, &existing) &&
               existing.is_tag == is_tag) {
        change.kind = BERGY_REF_SET_RETENTION;
    } else {
        change.kind = replaces ? BERGY_REF_CREATE_OR_REPLACE : BERGY_REF_CREATE;
    }
    TRY(bergy_transaction_update_ref(call->transaction, &change, &call->error));
    TRY(deletes ? confirm(call, "remove the %s %s from %s", call->command->name, change.name,
                          call->operands.items[0])
                : BERGY_OK);
    return commit_ref(call, change.new_name ? change.new_name : change.name);
}

static bergy_status run_branch(invocation *call) {
    return run_ref(call, false);
}

static bergy_status run_tag(invocation *call) {
    return run_ref(call, true);
}

static const char *moved_branch(const invocation *call) {
    return option(call, &onto_option) ? option(call, &onto_option) : MAIN_BRANCH;
}

static bergy_status run_publish(invocation *call) {
    const char *source = call->operands.count > 1 ? call->operands.items[1] : NULL;
    bool picks;
    int64_t snapshot_id = 0;
    TRY(option_number(call, &pick_option, &picks, &snapshot_id));
    if (picks == (source != NULL) ||
        (picks && (option(call, &onto_option) || option(call, &delete_option)))) {
        return MISUSE(call, "publish needs either a branch, or --snapshot with no other option");
    }

    TRY(begin_transaction(call));
    const bergy_ref_change forward = {sizeof forward, BERGY_REF_FAST_FORWARD, moved_branch(call),
                                      .target_ref = source};
    const bergy_ref_change removal = {sizeof removal, BERGY_REF_REMOVE, source};
    TRY(picks ? bergy_transaction_cherry_pick(call->transaction, snapshot_id, &call->error)
              : bergy_transaction_update_ref(call->transaction, &forward, &call->error));
    if (option(call, &delete_option)) {
        TRY(bergy_transaction_update_ref(call->transaction, &removal, &call->error));
    }
    return commit_ref(call, forward.name);
}

static bergy_status run_rollback(invocation *call) {
    bergy_ref_change change = {sizeof change, BERGY_REF_ROLL_BACK, moved_branch(call)};
    bool has_time;
    TRY(read_target(call, &change));
    TRY(option_time(call, &as_of_option, &has_time, &change.timestamp_ms));
    if (has_time == (change.has_snapshot_id || change.target_ref)) {
        return MISUSE(call, "rollback needs one of --snapshot, --ref and --as-of");
    }
    if (has_time || option(call, &force_option)) {
        change.kind = has_time ? BERGY_REF_ROLL_BACK_TO_TIME : BERGY_REF_REPLACE;
    }
    TRY(begin_transaction(call));
    TRY(bergy_transaction_update_ref(call->transaction, &change, &call->error));
    return commit_ref(call, change.name);
}

#define REF_OPTIONS                                                                                          \
    &snapshot_option, &ref_option, &replace_option, &rename_option, &delete_option, &max_ref_age_option

const command branch_command = {
    "branch",
    "TABLE [BRANCH]",
    1,
    2,
    OPTIONS(REF_OPTIONS, &max_snapshot_age_option, &min_snapshots_option),
    "list branches, or create, change or remove one",
    EXAMPLES("branch shop.orders backfill --max-ref-age 30d", "branch shop.orders"),
    run_branch,
};

const command tag_command = {
    "tag",
    "TABLE [TAG]",
    1,
    2,
    OPTIONS(REF_OPTIONS),
    "list tags, or create, change or remove one",
    EXAMPLES("tag shop.orders end-of-2026", "tag shop.orders before-fix --snapshot 4358109269873137077"),
    run_tag,
};

const command publish_command = {
    "publish",
    "TABLE [BRANCH]",
    1,
    2,
    OPTIONS(&onto_option, &delete_published_option, &pick_option),
    "fast-forward main to a branch, or cherry-pick a snapshot",
    EXAMPLES("publish shop.orders backfill --delete", "publish shop.orders --snapshot 4358109269873137077"),
    run_publish,
};

const command rollback_command = {
    "rollback",
    "TABLE",
    1,
    1,
    OPTIONS(&back_to_option, &back_to_ref_option, &as_of_option, &onto_option, &force_option),
    "move main back to an earlier snapshot",
    EXAMPLES("rollback shop.orders --as-of 2026-07-01T12:00", "rollback shop.orders --ref end-of-2026"),
    run_rollback,
};
