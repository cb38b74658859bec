/* A part is a segment of the file. Rows hold all their columns together, so a part has no lanes: selecting
 * decodes everything, and finishing drops the rows that are not selected. */
#include "format/avro/reader.h"

#include "base/resources.h"
#include "format/avro/decoder.h"
#include "format/avro/fields.h"
#include "format/avro/segments.h"
#include "format/decoded_batch.h"

/* A slice ends once it has decoded this share of the memory budget, or this size. */
#define SLICES_IN_BUDGET 32
#define LARGEST_SLICE (16 * BG_MIB)
/* Rows are decoded in steps, between which that size is checked. */
#define STEP_SIZE (64 * BG_KIB)
/* Decoded bytes to stored ones, until the scan has seen a batch. */
#define EXPECTED_GROWTH 4

typedef struct avro_reader {
    bg_file_reader reader;
    bg_avro_file file;
    bg_arena arena;
    bg_file_field schema;
    bg_decode_plan plan;
    bool has_columns; /* to decode; a count needs only the blocks' headers */
} avro_reader;

typedef struct avro_part {
    bg_part part;
    avro_reader *avro;
    bg_avro_segment segment;
    bg_avro_decoder *decoder;
    bg_batch_filter filter;

    bg_avro_cursor blocks;
    bg_buffer decompressed;
    bg_avro_cursor records;
    int64_t records_left; /* in the block */
    int64_t decoded_until;
    int64_t next_position;
    int64_t counted_until;
} avro_part;

static size_t part_memory(const bg_file_reader *reader, size_t index) {
    (void)index;
    return BG_MIN((size_t)((const avro_reader *)reader)->file.input->size, BG_AVRO_SEGMENT_SIZE);
}

static int64_t end_of(const avro_part *part) {
    return part->segment.first_position + part->segment.row_count;
}

static void rewind_part(bg_part *base, int64_t position) {
    avro_part *part = (avro_part *)base;
    const bg_bytes blocks = bg_pile_bytes(&part->segment.blocks);
    part->blocks =
        blocks.data ? (bg_avro_cursor){blocks.data, blocks.data + blocks.size} : (bg_avro_cursor){0};
    part->records_left = 0;
    part->decoded_until = part->segment.first_position;
    part->next_position = position;
    base->is_exhausted = position == end_of(part);
}

static bergy_status open_part(bg_file_reader *reader, size_t index, bg_part **opened, bergy_error *error) {
    avro_reader *avro = (avro_reader *)reader;
    avro_part *part = bg_calloc(1, sizeof *part);
    BG_TRY_ALLOC(part, error);
    *opened = &part->part;
    part->avro = avro;
    part->filter = (bg_batch_filter){&avro->plan, avro->plan.filter};
    BG_TRY(bg_avro_file_take_segment(&avro->file, index, &part->segment, error));
    rewind_part(&part->part, part->segment.first_position);
    if (part->part.is_exhausted) {
        return BERGY_OK;
    }

    avro->file.counters->row_groups_read++;
    part->part.row_size = avro->plan.constant_size;
    if (avro->has_columns) {
        part->part.size = part->segment.blocks.size * EXPECTED_GROWTH;
        part->part.row_size += part->part.size / (size_t)part->segment.row_count + 1;
    }
    return bg_avro_decoder_create(&avro->plan, &part->decoder, error);
}

/* Moves to the next block that has rows. The segment has checked their frames. */
static bergy_status next_block(avro_part *part, bergy_error *error) {
    const bg_avro_reader *header = &part->avro->file.header;
    bg_avro_block block = {0};
    while (block.record_count == 0) {
        if (!bg_avro_read_block(&part->blocks, header->sync, &block)) {
            return bg_avro_fail_damaged(error);
        }
    }
    BG_TRY(bg_avro_decompress_block(header->codec, &block.data, &part->decompressed, error));
    part->records = (bg_avro_cursor){block.data.data, block.data.data + block.data.size};
    part->records_left = block.record_count;
    return BERGY_OK;
}

static bergy_status pass_records(avro_part *part, size_t count, bergy_error *error) {
    part->records_left -= (int64_t)count;
    part->decoded_until += (int64_t)count;
    const bool has_excess = part->records_left == 0 && part->records.at != part->records.end;
    return has_excess || part->records.failed ? bg_avro_fail_damaged(error) : BERGY_OK;
}

/* Catches up after a rewind. */
static bergy_status skip_records(avro_part *part, bergy_error *error) {
    while (part->decoded_until < part->next_position) {
        if (part->records_left == 0) {
            BG_TRY(next_block(part, error));
        }
        bg_avro_skip(&part->records, &part->avro->file.header.schema);
        BG_TRY(pass_records(part, 1, error));
    }
    return BERGY_OK;
}

/* Decodes at most `*count` rows, and sets it to how many. */
static bergy_status decode_records(avro_part *part, size_t *count, bergy_error *error) {
    const size_t size_limit = BG_MIN(bergy_runtime_memory_limit() / SLICES_IN_BUDGET, LARGEST_SLICE);
    const size_t wanted = *count;
    BG_TRY(skip_records(part, error));

    *count = 0;
    for (size_t size = 0; *count < wanted && size <= size_limit;) {
        if (part->records_left == 0) {
            BG_TRY(next_block(part, error));
        }
        const uint8_t *start = part->records.at;
        const size_t left = (size_t)part->records_left;
        const size_t record_size = (size_t)(part->records.end - start) / left + 1;
        const size_t step = BG_MIN(BG_MIN(wanted - *count, left), STEP_SIZE / record_size + 1);
        const size_t expected = BG_MIN(wanted, size_limit / record_size);

        BG_TRY(bg_avro_decode(part->decoder, &part->records, step, expected, error));
        size += (size_t)(part->records.at - start);
        *count += step;
        BG_TRY(pass_records(part, step, error));
    }
    return BERGY_OK;
}

static bergy_status select_rows(bg_part *base, bg_slice_bounds bounds, bg_slice *slice, bergy_error *error) {
    avro_part *part = (avro_part *)base;
    const avro_reader *avro = part->avro;
    const size_t most_rows = bg_batch_filter_is_idle(&part->filter, bounds)
                                 ? BG_MIN(bounds.row_count, bounds.selected_count)
                                 : bounds.row_count;

    while (slice->selected_count == 0 && !base->is_exhausted) {
        const int64_t first = part->next_position;
        size_t count = BG_MIN((size_t)(end_of(part) - first), most_rows);
        if (avro->has_columns) {
            BG_TRY(decode_records(part, &count, error));
        }
        part->next_position += (int64_t)count;
        base->is_exhausted = part->next_position == end_of(part);

        BG_TRY(bg_decoded_batch_start(&avro->plan, first, count, slice, error));
        bg_count_rows_read(avro->file.counters, slice, &part->counted_until);
        if (avro->has_columns) {
            BG_TRY(bg_avro_decoder_take(part->decoder, &slice->batch, error));
        }
        BG_TRY(bg_batch_filter_select(&part->filter, bounds, slice, error));
    }
    return BERGY_OK;
}

static bergy_status finish_slice(const bg_part *part, bg_slice *slice, bergy_error *error) {
    return bg_decoded_batch_finish(&((const avro_part *)part)->avro->plan, slice, error);
}

static void close_part(bg_part *base) {
    avro_part *part = (avro_part *)base;
    bg_batch_filter_release(&part->filter);
    bg_avro_decoder_free(part->decoder);
    bg_buffer_release(&part->decompressed);
    bg_pile_release(&part->segment.blocks);
    bg_free(part);
}

static void close_reader(bg_file_reader *reader) {
    avro_reader *avro = (avro_reader *)reader;
    bg_avro_file_close(&avro->file);
    bg_arena_release(&avro->arena);
    bg_free(avro);
}

static const bg_file_format_reader AVRO = {
    .part_memory = part_memory,
    .open_part = open_part,
    .select = select_rows,
    .finish = finish_slice,
    .rewind = rewind_part,
    .close_part = close_part,
    .close = close_reader,
};

static bergy_status plan_parts(avro_reader *avro, const bg_file_request *request, bergy_error *error) {
    if (avro->file.header.schema.kind != BG_AVRO_RECORD) {
        return BG_FAIL(error, BERGY_CORRUPT, "the Avro file does not hold records");
    }
    BG_TRY(bg_avro_describe_fields(&avro->file.header.schema, &avro->arena, &avro->schema, error));
    BG_TRY(bg_decode_plan_build(&avro->schema, request, &avro->arena, &avro->plan, error));
    for (size_t i = 0; i < avro->plan.arrow.child_count; i++) {
        avro->has_columns |= avro->plan.root.children[i].stored != NULL;
    }
    avro->reader.part_count = avro->plan.filter->kind == BG_EXPR_FALSE ? 0 : avro->file.segment_count;
    return BERGY_OK;
}

bergy_status bg_avro_open(bg_input *input, const bg_file_request *request, bg_read_counters *counters,
                          bg_file_reader **reader, bergy_error *error) {
    avro_reader *avro = bg_calloc(1, sizeof *avro);
    if (!avro) {
        bg_input_close(input);
        return BG_FAIL_MEMORY(error);
    }
    avro->reader = (bg_file_reader){.format = &AVRO, .location = input->location};

    bergy_status status = bg_avro_file_open(&avro->file, input, request->file, counters, error);
    if (status == BERGY_OK) {
        status = plan_parts(avro, request, error);
    }
    if (status != BERGY_OK) {
        close_reader(&avro->reader);
        return status;
    }
    *reader = &avro->reader;
    return BERGY_OK;
}
