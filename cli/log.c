/* The log command: a table's snapshots as a graph, the newest first. */
#include "graph.h"
#include "snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ID_WIDTH 19
#define MILLIS_PER_SECOND 1000.0
#define WIDTH_FOR_FULL_TIMES 110
#define GAP ((size_t)2)

typedef struct node {
    bergy_snapshot_info snapshot;
    size_t place; /* in the metadata */
    struct node *parent;
    size_t children_left;
    bool is_due;
} node;

typedef struct history {
    node *nodes; /* by id */
    node **order;
    size_t count;
} history;

/* One snapshot's text, which goes on under its lanes when the terminal is narrow. */
typedef struct entry {
    const graph *lines;
    size_t indent;
    size_t column;
} entry;

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int compare_ids(const void *a, const void *b) {
    return compare(((const node *)a)->snapshot.snapshot_id, ((const node *)b)->snapshot.snapshot_id);
}

static int compare_newest_first(const void *a, const void *b) {
    const node *first = *(node *const *)a;
    const node *second = *(node *const *)b;
    int order = compare(second->snapshot.sequence_number, first->snapshot.sequence_number);
    order = order ? order : compare(second->snapshot.timestamp_ms, first->snapshot.timestamp_ms);
    return order ? order : compare((int64_t)second->place, (int64_t)first->place);
}

static node *find_node(const history *all, int64_t id) {
    const node key = {{.snapshot_id = id}};
    return bsearch(&key, all->nodes, all->count, sizeof key, compare_ids);
}

/* Version 1 has no sequence numbers, and clocks differ, so a parent may have to wait for its children. */
static void put_in_order(history *all, node **by_age) {
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        by_age[i]->is_due = true;
        for (node *next = by_age[i]; next && next->is_due && next->children_left == 0; next = next->parent) {
            all->order[count++] = next;
            if (next->parent) {
                next->parent->children_left--;
            }
        }
    }
    /* Only damaged metadata has snapshots that are their own ancestors. */
    for (size_t i = 0; i < all->count; i++) {
        if (by_age[i]->children_left > 0) {
            all->order[count++] = by_age[i];
        }
    }
}

static bergy_status read_history(invocation *call, history *all) {
    while (bergy_metadata_snapshot_at(call->metadata, all->count, NULL)) {
        all->count++;
    }
    all->nodes = allocate(call, all->count * sizeof *all->nodes);
    all->order = allocate(call, all->count * sizeof(node *));
    node **by_age = allocate(call, all->count * sizeof(node *));
    if (!all->nodes || !all->order || !by_age) {
        return BERGY_NO_MEMORY;
    }
    for (size_t i = 0; i < all->count; i++) {
        all->nodes[i] = (node){BERGY_INIT(bergy_snapshot_info), i};
        bergy_metadata_snapshot_at(call->metadata, i, &all->nodes[i].snapshot);
    }
    qsort(all->nodes, all->count, sizeof *all->nodes, compare_ids);

    for (size_t i = 0; i < all->count; i++) {
        node *own = by_age[i] = &all->nodes[i];
        own->parent = own->snapshot.has_parent ? find_node(all, own->snapshot.parent_snapshot_id) : NULL;
        if (own->parent) {
            own->parent->children_left++;
        }
    }
    qsort(by_age, all->count, sizeof(node *), compare_newest_first);
    put_in_order(all, by_age);
    return BERGY_OK;
}

/* Makes room for an item of so many columns, and gives how many of them it may have. */
static size_t begin_item(entry *line, size_t width) {
    const size_t most = is_terminal(stdout) ? terminal_width(stdout) : SIZE_MAX;
    if (line->column > line->indent && line->column + GAP + width > most) {
        print("\n");
        draw_lanes(line->lines, NULL);
        line->column = line->indent;
        width = SMALLER(width, most - SMALLER(most, line->indent + GAP));
        print("%*s", (int)GAP, "");
        line->column += GAP;
    } else if (line->column > line->indent) {
        print("%*s", (int)GAP, "");
        line->column += GAP;
    }
    line->column += width;
    return width;
}

static void print_item(entry *line, style look, const char *text) {
    const size_t width = begin_item(line, text_width(text));
    set_style(stdout, look);
    print_fitted(stdout, text, width);
    set_style(stdout, PLAIN);
}

static spelled spell_when(int64_t epoch_ms) {
    const double age = ((double)epoch_now_ms() - (double)epoch_ms) / MILLIS_PER_SECOND;
    return is_terminal(stdout) && terminal_width(stdout) < WIDTH_FOR_FULL_TIMES && age >= 0
               ? spell("%6s ago", spell_duration(age).text)
               : spell_time(epoch_ms);
}

/* Rows that delete files hide are not among the deleted records. */
static void print_changes(entry *line, const bergy_snapshot_info *snapshot) {
    const int64_t added = summary_count(snapshot, "added-records");
    const int64_t deleted = summary_count(snapshot, "deleted-records");
    const int64_t positions = summary_count(snapshot, "added-position-deletes");
    const int64_t keys = summary_count(snapshot, "added-equality-deletes");
    if (added > 0) {
        print_item(line, GREEN, spell("+%s", spell_amount(added, "row").text).text);
    }
    if (deleted > 0) {
        print_item(line, RED, spell("-%s", spell_amount(deleted, "row").text).text);
    }
    if (positions > 0) {
        print_item(line, RED, spell_amount(positions, "position delete").text);
    }
    if (keys > 0) {
        print_item(line, RED, spell_amount(keys, "equality delete").text);
    }
}

static void print_refs(entry *line, const bergy_metadata *metadata, int64_t id, bool wants_tags) {
    bergy_ref_info ref = BERGY_INIT(bergy_ref_info);
    for (size_t i = 0; bergy_metadata_ref_at(metadata, i, &ref); i++) {
        if (ref.snapshot_id == id && ref.is_tag == wants_tags) {
            char label[BERGY_ERROR_MESSAGE_SIZE];
            (void)snprintf(label, sizeof label, "(%s%s)", ref.is_tag ? "tag " : "", ref.name);
            const size_t width = begin_item(line, text_width(label));
            set_style(stdout, BOLD);
            set_style(stdout, ref.is_tag ? YELLOW : CYAN);
            print_fitted(stdout, label, width);
            set_style(stdout, PLAIN);
        }
    }
}

static bool is_head(const bergy_metadata *metadata, int64_t id) {
    bergy_ref_info ref = BERGY_INIT(bergy_ref_info);
    for (size_t i = 0; bergy_metadata_ref_at(metadata, i, &ref); i++) {
        if (ref.snapshot_id == id && !ref.is_tag) {
            return true;
        }
    }
    return false;
}

static void draw_snapshot(const bergy_metadata *metadata, graph *lines, const node *own, bool is_last) {
    const bergy_snapshot_info *snapshot = &own->snapshot;
    const size_t indent = draw_node(lines, own, own->parent, is_head(metadata, snapshot->snapshot_id));
    entry line = {lines, indent, indent};
    print_item(&line, YELLOW, spell("%-*" PRId64, ID_WIDTH, snapshot->snapshot_id).text);
    print_item(&line, DIM, spell_when(snapshot->timestamp_ms).text);
    print_item(&line, PLAIN, snapshot->operation ? snapshot->operation : "unknown");
    print_changes(&line, snapshot);
    print_refs(&line, metadata, snapshot->snapshot_id, false);
    print_refs(&line, metadata, snapshot->snapshot_id, true);
    print("\n");

    /* Else the next snapshot in this lane would look like its parent. */
    if (!own->parent && (snapshot->has_parent || !is_last)) {
        draw_lanes(lines, snapshot->has_parent ? "~" : NULL);
        print_styled(stdout, DIM, snapshot->has_parent ? "expired" : "");
        print("\n");
    }
}

static bergy_status draw_history(invocation *call, const history *all, size_t count) {
    bergy_snapshot_info current = BERGY_INIT(bergy_snapshot_info);
    graph lines = {allocate(call, (count + 1) * sizeof *lines.lanes)};
    if (!lines.lanes) {
        return BERGY_NO_MEMORY;
    }
    if (bergy_metadata_current_snapshot(call->metadata, &current)) {
        lines.trunk = find_node(all, current.snapshot_id);
    }
    graph trial = lines;
    for (size_t i = 0; i < count; i++) {
        pass_node(&trial, all->order[i], all->order[i]->parent);
    }
    lines.padded_count = trial.padded_count;
    memset(lines.lanes, 0, (count + 1) * sizeof *lines.lanes);

    for (size_t i = 0; i < count; i++) {
        draw_snapshot(call->metadata, &lines, all->order[i], i + 1 == count);
    }
    if (all->count == 0 && is_terminal(stdout)) {
        print("%s has no snapshot yet\n", ESCAPED(call->operands.items[0]));
    }
    return BERGY_OK;
}

static bergy_status run_log(invocation *call) {
    bool has_limit;
    int64_t limit = INT64_MAX;
    history all = {0};
    TRY(option_number(call, &limit_option, &has_limit, &limit));
    TRY(open_table(call));
    TRY(read_history(call, &all));

    const size_t count = SMALLER(all.count, (size_t)limit);
    if (!option(call, &json_option)) {
        return draw_history(call, &all, count);
    }
    json_open(NULL, '[');
    for (size_t i = 0; i < count; i++) {
        json_snapshot(call->metadata, NULL, &all.order[i]->snapshot);
    }
    json_close(']');
    return BERGY_OK;
}

const command log_command = {
    "log",
    "TABLE",
    1,
    1,
    OPTIONS(&limit_option),
    "draw the snapshots, with their branches and tags",
    EXAMPLES("log shop.orders", "log shop.orders --limit 10"),
    run_log,
};
