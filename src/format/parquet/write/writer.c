#include "format/parquet/write/writer.h"

#include "format/parquet/write/footer.h"

#define WRITE_SIZE BG_MIB

typedef struct leaf_task {
    bg_task task;
    bg_parquet_writer *writer;
    size_t leaf;
} leaf_task;

struct bg_parquet_writer {
    bg_task flush_task;
    const bg_parquet_layout *layout;
    bg_parquet_target target;
    bg_group *group;

    bg_parquet_progress progress;
    bg_column_summary *columns;
    bg_buffer group_offsets;

    /* What the leaves' tasks work on. */
    bg_chunk_writer *open_chunks;
    bg_batch_rows rows;
    const bg_chunk_filler *filler; /* in place of the rows, or NULL */
    bool is_ending;

    /* What flushing works on. */
    bg_chunk_writer *ended_chunks;
    size_t ended_row_count;
    bg_footer_builder footer;
    bg_output *output;
    bg_pile staged;
    size_t offset; /* counting the staged bytes */

    leaf_task tasks[];
};

static void free_chunks(bg_chunk_writer **chunks, size_t count) {
    for (size_t i = 0; *chunks && i < count; i++) {
        bg_chunk_release(&(*chunks)[i]);
    }
    bg_free(*chunks);
    *chunks = NULL;
}

bergy_status bg_parquet_writer_create(const bg_parquet_layout *layout, bg_parquet_target target,
                                      bg_group *group, bg_parquet_writer **writer, bergy_error *error) {
    bg_parquet_writer *created = bg_calloc(1, sizeof *created + layout->leaf_count * sizeof(leaf_task));
    bg_column_summary *columns = bg_calloc(layout->leaf_count, sizeof *columns);
    if (!created || !columns) {
        bg_free(created);
        bg_free(columns);
        return BG_FAIL_MEMORY(error);
    }

    created->layout = layout;
    created->target = target;
    created->group = group;
    created->columns = columns;
    created->progress = (bg_parquet_progress){.file_size = BG_PARQUET_MAGIC_SIZE, .columns = columns};
    *writer = created;
    return BERGY_OK;
}

const bg_parquet_progress *bg_parquet_writer_progress(const bg_parquet_writer *writer) {
    return &writer->progress;
}

static bergy_status encode_leaf(bg_task *task, bergy_error *error) {
    const leaf_task *own = (const leaf_task *)task;
    const bg_parquet_writer *writer = own->writer;
    bg_chunk_writer *chunk = &writer->open_chunks[own->leaf];
    if (bg_group_has_failed(writer->group)) {
        return BERGY_OK;
    }

    if (writer->filler) {
        BG_TRY(writer->filler->fill(writer->filler, own->leaf, chunk, error));
        return bg_chunk_finish(chunk, error);
    }
    for (bg_batch_rows rest = writer->rows; rest.count; rest.batches++) {
        const bg_column *batch = *rest.batches;
        const size_t start = BG_MIN(rest.skipped, batch->length);
        const size_t count = BG_MIN(rest.count, batch->length - start);
        BG_TRY(bg_chunk_append(chunk, (bg_span){batch, start, count}, error));
        rest.skipped -= start;
        rest.count -= count;
    }
    return writer->is_ending ? bg_chunk_finish(chunk, error) : BERGY_OK;
}

static void submit_leaves(bg_parquet_writer *writer, bool are_text) {
    for (size_t i = 0; i < writer->layout->leaf_count; i++) {
        if ((writer->layout->leaves[i].physical_type == BG_PARQUET_BYTE_ARRAY) == are_text) {
            writer->tasks[i] = (leaf_task){{encode_leaf, BG_ORDER_OF_ENCODING}, writer, i};
            bg_group_submit(writer->group, &writer->tasks[i].task);
        }
    }
}

static bergy_status start_leaves(bg_parquet_writer *writer, bg_batch_rows rows, bool ends_row_group,
                                 bergy_error *error) {
    const bg_parquet_layout *layout = writer->layout;
    if (!writer->open_chunks && rows.count == 0) {
        return BERGY_OK;
    }
    if (!writer->open_chunks) {
        writer->open_chunks = bg_calloc(layout->leaf_count, sizeof *writer->open_chunks);
        BG_TRY_ALLOC(writer->open_chunks, error);
        for (size_t i = 0; i < layout->leaf_count; i++) {
            bg_chunk_init(&writer->open_chunks[i], &layout->leaves[i], writer->group);
        }
    }

    writer->rows = rows;
    writer->is_ending = ends_row_group;
    writer->progress.open_row_count += rows.count;
    /* Text makes the longest tasks, and a step that ended with those would leave threads idle. */
    submit_leaves(writer, true);
    submit_leaves(writer, false);
    return BERGY_OK;
}

bergy_status bg_parquet_writer_encode(bg_parquet_writer *writer, bg_batch_rows rows, bool ends_row_group,
                                      bergy_error *error) {
    writer->filler = NULL;
    return start_leaves(writer, rows, ends_row_group, error);
}

bergy_status bg_parquet_writer_fill(bg_parquet_writer *writer, const bg_chunk_filler *filler,
                                    size_t row_count, bergy_error *error) {
    writer->filler = filler;
    return start_leaves(writer, (bg_batch_rows){.count = row_count}, true, error);
}

static bergy_status settle_ended(bg_parquet_writer *writer, bergy_error *error) {
    bg_parquet_progress *progress = &writer->progress;
    const int64_t offset = (int64_t)progress->file_size;
    bg_buffer_append(&writer->group_offsets, &offset, sizeof offset);
    BG_TRY(bg_buffer_check(&writer->group_offsets, error));
    progress->group_offsets = (const int64_t *)writer->group_offsets.data;
    progress->group_count++;

    for (size_t i = 0; i < writer->layout->leaf_count; i++) {
        const bg_chunk_writer *chunk = &writer->open_chunks[i];
        bg_column_summary *column = &writer->columns[i];
        BG_TRY_ALLOC(bg_statistics_merge(&column->statistics, chunk->leaf->field->type, &chunk->statistics),
                     error);
        writer->layout->leaves[i].has_lost_trial = chunk->has_lost_trial;
        column->uncompressed_size += atomic_load(&chunk->sizes.uncompressed);
        column->stored_size += atomic_load(&chunk->sizes.stored);
        progress->unwritten_size += atomic_load(&chunk->sizes.stored) + chunk->bloom_filter.size;
    }
    progress->file_size += progress->unwritten_size;
    progress->row_count += progress->open_row_count;

    writer->ended_chunks = writer->open_chunks;
    writer->ended_row_count = progress->open_row_count;
    writer->open_chunks = NULL;
    writer->is_ending = false;
    progress->open_row_count = 0;
    return BERGY_OK;
}

/* What is pending is taken to compress as the column has so far. */
static size_t estimate_size(const bg_chunk_writer *chunk, const bg_column_summary *column) {
    const size_t stored = atomic_load(&chunk->sizes.stored);
    const size_t uncompressed = atomic_load(&chunk->sizes.uncompressed) + column->uncompressed_size;
    const double ratio = uncompressed ? (double)(stored + column->stored_size) / (double)uncompressed : 1;
    return stored + (size_t)((double)bg_chunk_pending_size(chunk) * ratio);
}

bergy_status bg_parquet_writer_settle(bg_parquet_writer *writer, bergy_error *error) {
    writer->progress.open_size = 0;
    writer->progress.open_memory = 0;
    if (writer->is_ending) {
        return settle_ended(writer, error);
    }

    for (size_t i = 0; writer->open_chunks && i < writer->layout->leaf_count; i++) {
        writer->progress.open_size += estimate_size(&writer->open_chunks[i], &writer->columns[i]);
        writer->progress.open_memory += bg_chunk_memory(&writer->open_chunks[i]);
    }
    return BERGY_OK;
}

static bergy_status write_staged(bg_parquet_writer *writer, bergy_error *error) {
    const bg_parquet_target *target = &writer->target;
    if (!writer->output) {
        BG_TRY(
            target->storage->create(target->storage, target->location, target->mode, &writer->output, error));
    }

    const bg_bytes staged = bg_pile_bytes(&writer->staged);
    writer->staged.size = 0;
    return staged.size ? bg_output_write(writer->output, staged.data, staged.size, error) : BERGY_OK;
}

/* Gathers bytes into large writes. */
static bergy_status stage(bg_parquet_writer *writer, bg_bytes bytes, bergy_error *error) {
    for (size_t done = 0; bytes.data && done < bytes.size;) {
        const size_t size = BG_MIN(bytes.size - done, WRITE_SIZE - writer->offset % WRITE_SIZE);
        BG_TRY_ALLOC(bg_pile_append(&writer->staged, bytes.data + done, size), error);
        done += size;
        writer->offset += size;
        if (writer->offset % WRITE_SIZE == 0) {
            BG_TRY(write_staged(writer, error));
        }
    }
    return BERGY_OK;
}

static bergy_status stage_pages(bg_parquet_writer *writer, bg_written_page *first, bergy_error *error) {
    for (bg_written_page *page = first; page; page = page->next) {
        BG_TRY(stage(writer, bg_pile_bytes(&page->stored), error));
        bg_pile_release(&page->stored);
    }
    return BERGY_OK;
}

static bergy_status stage_ended(bg_parquet_writer *writer, bergy_error *error) {
    if (writer->offset == 0) {
        BG_TRY(stage(writer, bg_bytes_of_text(BG_PARQUET_MAGIC), error));
    }
    if (!writer->ended_chunks) {
        return BERGY_OK;
    }

    const bg_chunk_writer *chunks = writer->ended_chunks;
    const size_t count = writer->layout->leaf_count;
    BG_TRY(bg_footer_add_row_group(&writer->footer, chunks, count, writer->ended_row_count, writer->offset,
                                   error));
    for (size_t i = 0; i < count; i++) {
        BG_TRY(stage_pages(writer, chunks[i].dictionary_page, error));
        BG_TRY(stage_pages(writer, chunks[i].first_page, error));
    }
    for (size_t i = 0; i < count; i++) {
        BG_TRY(stage(writer, bg_buffer_bytes(&chunks[i].bloom_filter), error));
    }
    free_chunks(&writer->ended_chunks, count);
    return BERGY_OK;
}

static bergy_status flush(bg_task *task, bergy_error *error) {
    bg_parquet_writer *writer = (bg_parquet_writer *)task;
    BG_TRY(stage_ended(writer, error));
    BG_TRY(write_staged(writer, error));
    bg_pile_release(&writer->staged);
    return BERGY_OK;
}

void bg_parquet_writer_flush(bg_parquet_writer *writer, bg_group *group) {
    if (writer->progress.unwritten_size) {
        writer->progress.unwritten_size = 0;
        writer->flush_task = (bg_task){flush, BG_ORDER_OF_OUTPUT};
        bg_group_submit(group, &writer->flush_task);
    }
}

bergy_status bg_parquet_writer_finish(bg_parquet_writer *writer, bergy_error *error) {
    BG_TRY(stage_ended(writer, error));

    bg_buffer footer = {0};
    bergy_status status = bg_footer_append(&writer->footer, writer->layout, writer->offset, &footer, error);
    if (status == BERGY_OK) {
        status = stage(writer, bg_buffer_bytes(&footer), error);
    }
    bg_buffer_release(&footer);
    BG_TRY(status);

    BG_TRY(write_staged(writer, error));
    bg_pile_release(&writer->staged);
    writer->progress.file_size = writer->offset;
    return bg_output_finish(&writer->output, error);
}

void bg_parquet_writer_free(bg_parquet_writer *writer) {
    if (!writer) {
        return;
    }

    bg_output_abandon(&writer->output);
    free_chunks(&writer->open_chunks, writer->layout->leaf_count);
    free_chunks(&writer->ended_chunks, writer->layout->leaf_count);
    for (size_t i = 0; i < writer->layout->leaf_count; i++) {
        bg_statistics_release(&writer->columns[i].statistics);
    }
    bg_free(writer->columns);
    bg_buffer_release(&writer->group_offsets);
    bg_footer_builder_release(&writer->footer);
    bg_pile_release(&writer->staged);
    bg_free(writer);
}
