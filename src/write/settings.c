#include "write/settings.h"

#include "base/resources.h"
#include "base/text.h"
#include "write/keys.h"
#include "write/order_keys.h"

#define WINDOW_SIZE_PER_THREAD (8 * BG_MIB)
#define MIN_USUAL_WINDOW_SIZE (16 * BG_MIB)
#define MAX_USUAL_WINDOW_SIZE (32 * BG_MIB)
#define PARCELS_PER_WINDOW 8
/* The shares of the budget. Up to four windows and three row groups are held at once. */
#define WINDOWS_IN_BUDGET 16
#define ROW_GROUPS_IN_BUDGET 4
/* A sorter is held beside those, and beside a scan that feeds it. */
#define SORTERS_IN_BUDGET 3
#define SORTED_ROW_GROUPS_IN_BUDGET 6
#define MIN_BUDGET (4 * BG_MIB)
#define MAX_BLOOM_FILTER_SIZE (128 * BG_MIB)

/* Hadoop's framing of LZ4 is deprecated, and DuckDB does not read it, so both names mean raw blocks. */
static const struct {
    const char *name;
    bg_codec codec;
} CODECS[] = {
    {"zstd", BG_CODEC_ZSTD},         {"snappy", BG_CODEC_SNAPPY}, {"gzip", BG_CODEC_GZIP},
    {"brotli", BG_CODEC_BROTLI},     {"lz4", BG_CODEC_LZ4_RAW},   {"lz4_raw", BG_CODEC_LZ4_RAW},
    {"uncompressed", BG_CODEC_NONE}, {"none", BG_CODEC_NONE},
};

static bg_bytes text_of(const bergy_properties *properties, const char *key, const char *otherwise) {
    const char *text = bergy_properties_get(properties, key);
    return bg_trim(bg_bytes_of_text(text ? text : otherwise));
}

static bergy_status read_size(const bergy_properties *properties, const char *key, size_t usual,
                              int64_t maximum, size_t *size, bergy_error *error) {
    int64_t value = (int64_t)usual;
    BG_TRY(bg_properties_get_int(properties, key, 1, maximum, &value, error));
    *size = (size_t)value;
    return BERGY_OK;
}

static bergy_status read_compression(const bergy_properties *properties, bg_parquet_options *options,
                                     bergy_error *error) {
    int64_t level = BG_DEFAULT_LEVEL;
    BG_TRY(bg_properties_get_int(properties, BG_KEY_COMPRESSION_LEVEL, BG_ZSTD_LEVEL_FOR_LONGS + 1, INT32_MAX,
                                 &level, error));
    options->level = (int32_t)level;

    const bg_bytes name = text_of(properties, BG_KEY_CODEC, CODECS[0].name);
    for (size_t i = 0; i < BG_COUNT_OF(CODECS); i++) {
        if (bg_equal_ignoring_case(name, CODECS[i].name)) {
            options->codec = CODECS[i].codec;
            return BERGY_OK;
        }
    }
    return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                   "the property %s must be zstd, snappy, gzip, brotli, lz4 or uncompressed, not '%.*s'",
                   BG_KEY_CODEC, BG_SHOW(name));
}

static bergy_status read_format(const bergy_properties *properties, bg_parquet_options *options,
                                bergy_error *error) {
    const bg_bytes format = text_of(properties, BG_KEY_FILE_FORMAT, "parquet");
    if (!bg_equal_ignoring_case(format, "parquet")) {
        return BG_FAIL(
            error, BERGY_UNSUPPORTED,
            "the property %s asks for '%.*s' files, but Bergy writes only Parquet: set it to parquet",
            BG_KEY_FILE_FORMAT, BG_SHOW(format));
    }

    const bg_bytes version = text_of(properties, BG_KEY_PAGE_VERSION, "v1");
    options->has_v2_pages =
        bg_equal_ignoring_case(version, "v2") || bg_equal_ignoring_case(version, "parquet_2_0");
    if (!options->has_v2_pages && !bg_equal_ignoring_case(version, "v1") &&
        !bg_equal_ignoring_case(version, "parquet_1_0")) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the property %s must be v1 or v2, not '%.*s'",
                       BG_KEY_PAGE_VERSION, BG_SHOW(version));
    }
    return BERGY_OK;
}

static bergy_status read_table_wide(const bergy_properties *properties, bg_write_settings *settings,
                                    bergy_error *error) {
    bg_parquet_options *options = &settings->options;
    const struct {
        const char *key;
        size_t usual;
        int64_t maximum;
        size_t *size;
    } sizes[] = {
        {BG_KEY_TARGET_FILE_SIZE, BG_DEFAULT_TARGET_FILE_SIZE, INT64_MAX, &settings->target_file_size},
        {BG_KEY_ROW_GROUP_SIZE, BG_DEFAULT_ROW_GROUP_SIZE, INT64_MAX, &settings->row_group_size},
        {BG_KEY_ROW_GROUP_LIMIT, BG_DEFAULT_ROW_GROUP_LIMIT, INT64_MAX, &settings->row_group_limit},
        {BG_KEY_PAGE_SIZE, BG_DEFAULT_PAGE_SIZE, INT32_MAX, &options->page_size},
        {BG_KEY_PAGE_ROW_LIMIT, BG_DEFAULT_PAGE_ROW_LIMIT, INT32_MAX, &options->page_row_limit},
        {BG_KEY_DICTIONARY_SIZE, BG_DEFAULT_DICTIONARY_SIZE, INT32_MAX, &options->dictionary_size},
        {BG_KEY_BLOOM_FILTER_SIZE, BG_DEFAULT_BLOOM_FILTER_SIZE, INT32_MAX, &options->bloom_filter_size},
    };
    for (size_t i = 0; i < BG_COUNT_OF(sizes); i++) {
        BG_TRY(read_size(properties, sizes[i].key, sizes[i].usual, sizes[i].maximum, sizes[i].size, error));
    }
    options->bloom_filter_size = BG_MIN(options->bloom_filter_size, MAX_BLOOM_FILTER_SIZE);

    BG_TRY(read_format(properties, options, error));
    return read_compression(properties, options, error);
}

static bergy_status read_rate(const bergy_properties *properties, const char *key, double *rate,
                              bergy_error *error) {
    const bg_bytes text = text_of(properties, key, "");
    if (!bg_parse_double(text, rate) || !(*rate > 0 && *rate < 1)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the property %s must be between 0 and 1, not '%.*s'",
                       key, BG_SHOW(text));
    }
    return BERGY_OK;
}

/* The dotted name in a key that sets something for one column, or NULL. */
static const char *column_of_key(const char *key) {
    static const char *const PREFIXES[] = {BG_PREFIX_METRICS,    BG_PREFIX_DICTIONARY,
                                           BG_PREFIX_STATISTICS, BG_PREFIX_BLOOM_FILTER,
                                           BG_PREFIX_BLOOM_RATE, BG_PREFIX_BLOOM_DISTINCT_COUNT};
    const char *column = NULL;
    for (size_t i = 0; i < BG_COUNT_OF(PREFIXES) && !column; i++) {
        column = bg_text_after(key, PREFIXES[i]);
    }
    return column;
}

static bergy_status read_for_column(const bergy_properties *properties, const char *key,
                                    bg_parquet_leaf *leaf, bg_metrics_mode *mode, bergy_error *error) {
    if (bg_text_after(key, BG_PREFIX_METRICS)) {
        return bg_metrics_mode_read(properties, key, mode, error);
    }
    if (bg_text_after(key, BG_PREFIX_DICTIONARY)) {
        return bg_properties_get_bool(properties, key, &leaf->has_dictionary, error);
    }
    if (bg_text_after(key, BG_PREFIX_STATISTICS)) {
        return bg_properties_get_bool(properties, key, &leaf->has_statistics, error);
    }
    if (bg_text_after(key, BG_PREFIX_BLOOM_FILTER)) {
        return bg_properties_get_bool(properties, key, &leaf->has_bloom_filter, error);
    }
    if (bg_text_after(key, BG_PREFIX_BLOOM_RATE)) {
        return read_rate(properties, key, &leaf->bloom_false_positive_rate, error);
    }
    return bg_properties_get_int(properties, key, 1, INT64_MAX, &leaf->bloom_distinct_count, error);
}

/* A key may name a column that is gone, or not there yet. Its value is checked all the same. */
static bergy_status read_per_column(const bergy_properties *properties, bg_write_settings *settings,
                                    bergy_error *error) {
    const bg_parquet_layout *layout = &settings->layout;
    for (size_t i = 0; i < bergy_properties_count(properties); i++) {
        const char *key = bergy_properties_key_at(properties, i);
        const char *column = column_of_key(key);
        if (!column) {
            continue;
        }

        size_t at = 0;
        while (at < layout->leaf_count && strcmp(layout->leaves[at].path, column) != 0) {
            at++;
        }
        bg_parquet_leaf no_leaf = {0};
        bg_metrics_mode no_mode = {0};
        BG_TRY(at < layout->leaf_count ? read_for_column(properties, key, &layout->leaves[at],
                                                         &settings->metrics_modes[at], error)
                                       : read_for_column(properties, key, &no_leaf, &no_mode, error));
    }
    return BERGY_OK;
}

static bergy_status set_up_columns(bg_write_settings *settings, bg_arena *arena, bergy_error *error) {
    const bg_write_request *request = &settings->request;
    bg_parquet_layout *layout = &settings->layout;
    BG_TRY(bg_parquet_layout_create(request->schema, &settings->options, arena, layout, error));
    settings->metrics_modes = BG_NEW(arena, bg_metrics_mode, layout->leaf_count);
    BG_TRY_ALLOC(settings->metrics_modes, error);

    for (size_t i = 0; i < layout->leaf_count; i++) {
        for (size_t j = 0; j < request->identifier_field_count; j++) {
            layout->leaves[i].has_bloom_filter |=
                layout->leaves[i].field->id == request->identifier_field_ids[j];
        }
    }
    BG_TRY(bg_default_metrics_modes(request->properties, request->schema, layout, settings->metrics_modes,
                                    error));
    BG_TRY(read_per_column(request->properties, settings, error));

    /* Parquet defines no hash for booleans. */
    for (size_t i = 0; i < layout->leaf_count; i++) {
        layout->leaves[i].has_bloom_filter &= layout->leaves[i].physical_type != BG_PARQUET_BOOLEAN;
    }
    return BERGY_OK;
}

static bergy_status choose_order(bg_write_settings *settings, bergy_error *error) {
    const bg_write_request *request = &settings->request;
    settings->sort_order_id = BG_UNSORTED_ORDER_ID;
    if (request->other_order) {
        settings->order = *request->other_order;
        return bg_row_order_check(&settings->order, request->schema, error);
    }

    if (request->sort_order && request->sort_order->field_count > 0) {
        const bg_row_order order = {request->sort_order->fields, request->sort_order->field_count};
        if (bg_row_order_check(&order, request->schema, NULL) == BERGY_OK) {
            settings->order = order;
            settings->sort_order_id = request->sort_order->id;
        }
    }
    return BERGY_OK;
}

static void share_out_memory(bg_write_settings *settings) {
    const size_t limit = settings->request.memory_limit;
    const size_t budget = BG_MAX(limit ? limit : bergy_runtime_memory_limit(), MIN_BUDGET);
    const size_t wanted = BG_MAX(bergy_runtime_threads() * WINDOW_SIZE_PER_THREAD, MIN_USUAL_WINDOW_SIZE);
    settings->max_window_size = budget / WINDOWS_IN_BUDGET;
    settings->window_size = BG_MIN(BG_MIN(wanted, MAX_USUAL_WINDOW_SIZE), settings->max_window_size);
    settings->parcel_size = settings->window_size / PARCELS_PER_WINDOW;

    const size_t usual_memory = 2 * BG_MAX(settings->row_group_size, BG_DEFAULT_ROW_GROUP_SIZE);
    const size_t row_groups =
        settings->order.field_count ? SORTED_ROW_GROUPS_IN_BUDGET : ROW_GROUPS_IN_BUDGET;
    settings->row_group_memory = BG_MIN(usual_memory, budget / row_groups);
    settings->sort_memory = budget / SORTERS_IN_BUDGET;
}

bergy_status bg_write_settings_init(bg_write_settings *settings, const bg_write_request *request,
                                    bg_arena *arena, bergy_error *error) {
    *settings = (bg_write_settings){*request, .options.keeps_names = request->only_file != NULL};
    BG_TRY(bg_resources_check(error));
    BG_TRY(read_table_wide(request->properties, settings, error));
    BG_TRY(set_up_columns(settings, arena, error));
    BG_TRY(choose_order(settings, error));
    share_out_memory(settings);
    if (request->only_file) {
        settings->target_file_size = INT64_MAX;
        return BERGY_OK;
    }

    BG_TRY(bg_file_layout_read(request->properties, &settings->file_layout, error));
    return bg_file_layout_place(&settings->file_layout, request->table_location, arena, error);
}

bergy_status bg_write_settings_init_columns(bg_write_settings *settings, const bg_write_request *request,
                                            bg_arena *arena, bergy_error *error) {
    *settings = (bg_write_settings){*request};
    return set_up_columns(settings, arena, error);
}

bergy_status bg_write_check_properties(const bergy_properties *properties, bergy_error *error) {
    const bg_type no_columns = {.id = BG_STRUCT};
    bg_write_settings settings = {0};
    BG_TRY(read_table_wide(properties, &settings, error));
    BG_TRY(bg_file_layout_read(properties, &settings.file_layout, error));
    BG_TRY(bg_default_metrics_modes(properties, &no_columns, &settings.layout, NULL, error));
    return read_per_column(properties, &settings, error);
}
