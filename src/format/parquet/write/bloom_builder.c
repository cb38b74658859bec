#include "format/parquet/write/bloom_builder.h"

#include "base/hash.h"
#include "format/parquet/bloom.h"
#include "format/parquet/write/thrift.h"

bergy_status bg_bloom_collect(const bg_parquet_leaf *leaf, bg_span values, bg_pile *hashes,
                              bergy_error *error) {
    if (!leaf->has_bloom_filter) {
        return BERGY_OK;
    }

    uint64_t *end = bg_pile_reserve(hashes, values.count * sizeof *end);
    BG_TRY_ALLOC(end, error);
    for (size_t i = 0; i < values.count; i++) {
        const bg_bytes value = bg_column_bytes_at(values.column, values.start + i);
        end[i] = bg_xxh64(value.data, value.size);
    }
    hashes->size += values.count * sizeof *end;
    return BERGY_OK;
}

bergy_status bg_bloom_build(const bg_parquet_leaf *leaf, const bg_pile *hashes, bg_buffer *to,
                            bergy_error *error) {
    const size_t count = hashes->size / sizeof(uint64_t);
    if (count == 0) {
        return BERGY_OK;
    }

    const uint64_t distinct_count = leaf->bloom_distinct_count ? (uint64_t)leaf->bloom_distinct_count : count;
    const size_t size =
        bg_bloom_size_for(distinct_count, leaf->bloom_false_positive_rate, leaf->options->bloom_filter_size);
    bg_thrift_writer header = {to};
    bg_thrift_put_i32(&header, BG_PQ_BLOOM_NUM_BYTES, (int64_t)size);
    bg_thrift_put_choice(&header, BG_PQ_BLOOM_ALGORITHM, BG_PQ_BLOOM_ONLY_CHOICE);
    bg_thrift_put_choice(&header, BG_PQ_BLOOM_HASH, BG_PQ_BLOOM_ONLY_CHOICE);
    bg_thrift_put_choice(&header, BG_PQ_BLOOM_COMPRESSION, BG_PQ_BLOOM_ONLY_CHOICE);
    bg_thrift_end(&header);

    uint8_t *filter = bg_buffer_reserve(to, size);
    BG_TRY_ALLOC(filter, error);
    memset(filter, 0, size);
    const uint64_t *each = bg_pile_data(hashes);
    for (size_t i = 0; i < count; i++) {
        bg_bloom_insert(filter, size, each[i]);
    }
    to->size += size;
    return bg_buffer_check(to, error);
}
