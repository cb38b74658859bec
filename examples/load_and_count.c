/* Loads a CSV or Parquet file into a table, and counts the rows that match a filter.
 *
 *   cc load_and_count.c $(pkg-config --cflags --libs bergy) -o load_and_count
 *   ./load_and_count warehouse shop.orders orders.csv "region = 'eu'" */
#include <bergy/bergy.h>

#include <inttypes.h>
#include <stdio.h>

static bergy_status load(bergy_catalog *catalog, const char *name, const char *file, bergy_error *error) {
    struct ArrowArrayStream rows;
    const bergy_status status = bergy_io_read_files(&file, 1, NULL, &rows, error);
    return status == BERGY_OK ? bergy_catalog_write(catalog, name, &rows, NULL, NULL, NULL, error) : status;
}

/* bergy_scan_count would do. This shows how to take the rows themselves, as Arrow batches. */
static bergy_status count_batches(bergy_scan *scan, int64_t *count, bergy_error *error) {
    struct ArrowArrayStream rows;
    bergy_status status = bergy_scan_read(scan, &rows, error);
    if (status != BERGY_OK) {
        return status;
    }

    struct ArrowArray batch;
    while ((status = bergy_stream_next(&rows, &batch, error)) == BERGY_OK && batch.release) {
        *count += batch.length;
        batch.release(&batch);
    }
    rows.release(&rows);
    return status;
}

static bergy_status count_matches(bergy_catalog *catalog, const char *name, const char *where, int64_t *count,
                                  bergy_error *error) {
    bergy_table *table = NULL;
    bergy_filter *filter = NULL;
    bergy_scan *scan = NULL;
    bergy_status status = bergy_catalog_load_table(catalog, name, &table, error);
    if (status == BERGY_OK) {
        status = bergy_filter_parse(where, &filter, error);
    }
    if (status == BERGY_OK) {
        bergy_scan_options options = BERGY_INIT(bergy_scan_options);
        options.filter = filter;
        status = bergy_scan_create(table, &options, &scan, error);
    }
    if (status == BERGY_OK) {
        status = count_batches(scan, count, error);
    }

    bergy_scan_free(scan);
    bergy_filter_free(filter);
    bergy_table_free(table);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        (void)fprintf(stderr, "usage: load_and_count WAREHOUSE TABLE FILE FILTER\n");
        return 2;
    }

    bergy_error error;
    bergy_catalog *catalog = NULL;
    int64_t count = 0;
    const bool is_done = bergy_catalog_open_folder(argv[1], NULL, &catalog, &error) == BERGY_OK &&
                         load(catalog, argv[2], argv[3], &error) == BERGY_OK &&
                         count_matches(catalog, argv[2], argv[4], &count, &error) == BERGY_OK;
    bergy_catalog_free(catalog);
    if (!is_done) {
        (void)fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%" PRId64 "\n", count);
    return 0;
}
