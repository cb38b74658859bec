#include "spread.h"

#include <string.h>

static size_t count_largest(const kept_spread *spread) {
    return SMALLER(spread->partition_count, COUNT_OF(spread->largest));
}

bergy_status keep_spread(invocation *call, const bergy_file_spread *spread, kept_spread *kept) {
    bergy_file_tally *sizes = allocate(call, spread->size_count * sizeof *sizes);
    if (!sizes) {
        return BERGY_NO_MEMORY;
    }
    *kept = (kept_spread){memcpy(sizes, spread->sizes, spread->size_count * sizeof *sizes),
                          spread->size_count, .partition_count = spread->partition_count};
    for (size_t i = 0; i < count_largest(kept); i++) {
        const char *name = spread->partitions[i].partition;
        kept->largest[i] = spread->partitions[i];
        kept->largest[i].partition = copy_text(call, name, strlen(name));
        TRY(kept->largest[i].partition ? BERGY_OK : BERGY_NO_MEMORY);
    }
    if (spread->partition_count > 0) {
        kept->median_rows = spread->partitions[spread->partition_count / 2].data_rows;
        kept->fewest_rows = spread->partitions[spread->partition_count - 1].data_rows;
    }
    return BERGY_OK;
}

static double skew_of(const kept_spread *spread) {
    return (double)spread->largest->data_rows / (double)LARGER(spread->median_rows, 1);
}

/* The edges are round, so their tenths say nothing. */
static spelled spell_edge(int64_t bytes) {
    const spelled size = spell_size(bytes);
    return spell("%.*s%s", (int)strcspn(size.text, ". "), size.text, strchr(size.text, ' '));
}

static void draw_sizes(const kept_spread *spread, chart_row *rows) {
    for (size_t i = 0; i < spread->size_count; i++) {
        const bergy_file_tally *range = &spread->sizes[i];
        rows[i] = (chart_row){
            .figure = spell_amount(range->data_files, "file"), .kept = range->data_files, .look = BLUE};
        WRITE_TEXT(rows[i].label, "%6s to %s", spell_edge(range->size_from).text,
                   range->size_below == INT64_MAX ? "any" : spell_edge(range->size_below).text);
        WRITE_TEXT(rows[i].note, "%s", range->data_files > 0 ? spell_size(range->data_bytes).text : "");
    }
    rows->heading = "File sizes";
    draw_chart(rows, spread->size_count);
}

static void draw_partitions(const kept_spread *spread, chart_row *rows) {
    for (size_t i = 0; i < count_largest(spread); i++) {
        const bergy_file_tally *own = &spread->largest[i];
        rows[i] = (chart_row){
            .figure = spell_amount(own->data_rows, "row"), .kept = own->data_rows, .look = MAGENTA};
        WRITE_TEXT(rows[i].label, "%s", *own->partition ? own->partition : "(unpartitioned)");
        WRITE_TEXT(rows[i].note, "%s, %s", spell_amount(own->data_files, "file").text,
                   spell_size(own->data_bytes).text);
    }
    size_t count = count_largest(spread);
    if (count < spread->partition_count) {
        rows[count++] = (chart_row){"(the median)", spell_amount(spread->median_rows, "row"),
                                    spread->median_rows, .look = CYAN};
        rows[count++] = (chart_row){"(the smallest)", spell_amount(spread->fewest_rows, "row"),
                                    spread->fewest_rows, .look = CYAN};
    }
    rows->heading = "Partition skew";
    draw_chart(rows, count);

    char verdict[LONGEST_LINE];
    WRITE_TEXT(verdict, "The largest of %s has %.1f times the rows of the median.",
               spell_amount((int64_t)spread->partition_count, "partition").text, skew_of(spread));
    print_wrapped(stdout, 0, spread->partition_count > 1 ? verdict : "There is only one partition.");
    print("\n");
}

bergy_status draw_spread(invocation *call, const kept_spread *spread) {
    chart_row *rows =
        allocate(call, LARGER(spread->size_count, COUNT_OF(spread->largest) + 2) * sizeof *rows);
    if (!rows) {
        return BERGY_NO_MEMORY;
    }
    if (spread->size_count > 0) {
        draw_sizes(spread, rows);
    }
    if (spread->partition_count > 0) {
        draw_partitions(spread, rows);
    }
    return BERGY_OK;
}

static void json_tallies(const char *key, const bergy_file_tally *tallies, size_t count) {
    json_open(key, '[');
    for (const bergy_file_tally *tally = tallies; tally < tallies + count; tally++) {
        json_open(NULL, '{');
        if (tally->partition) {
            json_text("partition", tally->partition);
        } else {
            JSON_COUNT(tally, size_from);
            JSON_COUNT(tally, size_below);
        }
        JSON_COUNT(tally, data_files);
        JSON_COUNT(tally, data_bytes);
        JSON_COUNT(tally, data_rows);
        json_close('}');
    }
    json_close(']');
}

void json_spread(const kept_spread *spread) {
    json_tallies("file_sizes", spread->sizes, spread->size_count);
    json_tallies("largest_partitions", spread->largest, count_largest(spread));
    json_integer("partitions", (int64_t)spread->partition_count);
    json_real("partition_skew", skew_of(spread));
}
