#include "format/avro/container.h"

#include "base/block.h"
#include "base/clock.h"
#include "base/crc32.h"
#include "base/limits.h"

#define MAGIC "Obj\x01"
#define SCHEMA_KEY "avro.schema"
#define CODEC_KEY "avro.codec"
#define BLOCK_SIZE (64 * BG_KIB)
#define CHECKSUM_SIZE sizeof(uint32_t)

static const char *const codec_names[] = {[BG_CODEC_NONE] = "null",
                                          [BG_CODEC_SNAPPY] = "snappy",
                                          [BG_CODEC_DEFLATE] = "deflate",
                                          [BG_CODEC_ZSTD] = "zstandard"};

static bergy_status read_header(bg_avro_reader *reader, bergy_error *error) {
    bg_avro_cursor *in = &reader->file;
    bergy_properties *header = &reader->header;
    for (size_t count; (count = bg_avro_read_block_count(in)) > 0;) {
        for (; count > 0 && !in->failed; count--) {
            const bg_bytes key = bg_avro_read_bytes(in);
            const bg_bytes value = bg_avro_read_bytes(in);
            const bg_property item = {bg_arena_copy(&reader->arena, key.data, key.size),
                                      bg_arena_copy(&reader->arena, value.data, value.size)};
            header->items = bg_arena_grow(&reader->arena, header->items, header->count, sizeof item);
            BG_TRY_ALLOC(item.key && item.value && header->items, error);
            header->items[header->count++] = item;
        }
    }
    reader->sync = bg_avro_read_fixed(in, BG_AVRO_SYNC_SIZE);
    return in->failed ? bg_avro_fail_damaged(error) : BERGY_OK;
}

static bergy_status find_codec(const char *name, bg_codec *codec, bergy_error *error) {
    for (size_t i = 0; i < BG_COUNT_OF(codec_names); i++) {
        if (bg_text_equal(name, codec_names[i])) {
            *codec = (bg_codec)i;
            return BERGY_OK;
        }
    }
    return BG_FAIL(error, BERGY_UNSUPPORTED, "the Avro codec '%s' is not supported", name);
}

bergy_status bg_avro_reader_open(bg_avro_reader *reader, bg_bytes content, bergy_error *error) {
    *reader = (bg_avro_reader){0};
    if (!bg_bytes_starts_with(content, bg_bytes_of_text(MAGIC))) {
        return BG_FAIL(error, BERGY_CORRUPT, "it does not start as an Avro file does");
    }
    reader->file = (bg_avro_cursor){content.data + strlen(MAGIC), content.data + content.size};
    BG_TRY(read_header(reader, error));

    const char *codec = bergy_properties_get(&reader->header, CODEC_KEY);
    const char *schema = bergy_properties_get(&reader->header, SCHEMA_KEY);
    if (codec) {
        BG_TRY(find_codec(codec, &reader->codec, error));
    }
    return bg_avro_schema_parse(bg_bytes_of_text(schema ? schema : ""), &reader->arena, &reader->schema,
                                error);
}

static uint32_t snappy_checksum(bg_bytes uncompressed) {
    return __builtin_bswap32(bg_crc32(0, uncompressed.data, uncompressed.size));
}

bool bg_avro_read_block(bg_avro_cursor *in, bg_bytes sync, bg_avro_block *block) {
    block->record_count = bg_avro_read_long(in);
    block->data = bg_avro_read_bytes(in);
    return bg_bytes_equal(bg_avro_read_fixed(in, BG_AVRO_SYNC_SIZE), sync) && block->record_count >= 0;
}

bergy_status bg_avro_decompress_block(bg_codec codec, bg_bytes *data, bg_buffer *scratch,
                                      bergy_error *error) {
    const size_t trailer = codec == BG_CODEC_SNAPPY ? CHECKSUM_SIZE : 0;
    if (codec == BG_CODEC_NONE) {
        return BERGY_OK;
    }
    if (data->size < trailer) {
        return bg_avro_fail_damaged(error);
    }
    const bg_bytes compressed = bg_bytes_of(data->data, data->size - trailer);
    scratch->size = 0;
    BG_TRY(bg_decompress_unsized(codec, compressed, bg_max_expanded_size(compressed.size), scratch, error));
    BG_TRY_ALLOC(bg_buffer_reserve(scratch, BG_BLOCK_PADDING), error);

    *data = bg_buffer_bytes(scratch);
    if (trailer && bg_load_u32(compressed.data + compressed.size) != snappy_checksum(*data)) {
        return BG_FAIL(error, BERGY_CORRUPT, "an Avro block fails its checksum");
    }
    return BERGY_OK;
}

static bergy_status read_block(bg_avro_reader *reader, bergy_error *error) {
    bg_avro_block block;
    if (!bg_avro_read_block(&reader->file, reader->sync, &block)) {
        return bg_avro_fail_damaged(error);
    }
    BG_TRY(bg_avro_decompress_block(reader->codec, &block.data, &reader->decompressed, error));
    reader->records_left = block.record_count;
    reader->record = (bg_avro_cursor){block.data.data, block.data.data + block.data.size};
    return BERGY_OK;
}

static bool pass_blocks(bg_avro_cursor *in, bg_bytes sync, const uint8_t *until) {
    for (bg_avro_block block; in->at < until;) {
        if (!bg_avro_read_block(in, sync, &block)) {
            return false;
        }
    }
    return true;
}

bergy_status bg_avro_reader_keep_part(bg_avro_reader *reader, size_t index, size_t count,
                                      bergy_error *error) {
    const uint8_t *start = reader->file.at;
    const size_t part_size = (size_t)(reader->file.end - start) / count;
    if (!pass_blocks(&reader->file, reader->sync, start + index * part_size)) {
        return bg_avro_fail_damaged(error);
    }
    if (index + 1 < count) {
        bg_avro_cursor next = reader->file;
        if (!pass_blocks(&next, reader->sync, start + (index + 1) * part_size)) {
            return bg_avro_fail_damaged(error);
        }
        reader->file.end = next.at;
    }
    return BERGY_OK;
}

bergy_status bg_avro_reader_next(bg_avro_reader *reader, bool *has_record, bergy_error *error) {
    *has_record = false;
    while (reader->records_left == 0 && !reader->record.failed) {
        if (reader->record.at != reader->record.end) {
            return bg_avro_fail_damaged(error);
        }
        if (reader->file.at == reader->file.end) {
            return BERGY_OK;
        }
        BG_TRY(read_block(reader, error));
    }
    reader->records_left--;
    *has_record = true;
    return reader->record.failed ? bg_avro_fail_damaged(error) : BERGY_OK;
}

void bg_avro_reader_release(bg_avro_reader *reader) {
    bg_arena_release(&reader->arena);
    bg_buffer_release(&reader->decompressed);
}

static void write_header_item(bg_buffer *out, const char *key, const char *value) {
    bg_avro_write_bytes(out, bg_bytes_of_text(key));
    bg_avro_write_bytes(out, bg_bytes_of_text(value));
}

bergy_status bg_avro_writer_open(bg_avro_writer *writer, const char *schema, const bg_property *header,
                                 size_t header_count, bg_avro_compression compression, bergy_error *error) {
    *writer = (bg_avro_writer){.compression = compression};
    BG_TRY_ALLOC(schema, error);
    BG_TRY(bg_random_bytes(writer->sync, sizeof writer->sync, error));

    bg_buffer *out = &writer->file;
    bg_buffer_append_text(out, MAGIC);
    bg_avro_write_long(out, (int64_t)header_count + 2);
    write_header_item(out, SCHEMA_KEY, schema);
    write_header_item(out, CODEC_KEY, codec_names[compression.codec]);
    for (size_t i = 0; i < header_count; i++) {
        BG_TRY_ALLOC(header[i].value, error);
        write_header_item(out, header[i].key, header[i].value);
    }
    bg_avro_write_long(out, 0);
    bg_buffer_append(out, writer->sync, sizeof writer->sync);
    return bg_buffer_check(out, error);
}

bergy_status bg_avro_writer_end_record(bg_avro_writer *writer, bergy_error *error) {
    writer->record_count++;
    return writer->records.size >= BLOCK_SIZE ? bg_avro_writer_flush(writer, error) : BERGY_OK;
}

bergy_status bg_avro_writer_flush(bg_avro_writer *writer, bergy_error *error) {
    BG_TRY(bg_buffer_check(&writer->records, error));
    if (writer->record_count == 0) {
        return BERGY_OK;
    }

    const bg_bytes records = bg_buffer_bytes(&writer->records);
    writer->compressed.size = 0;
    BG_TRY(bg_compress(writer->compression.codec, writer->compression.level, records, &writer->compressed,
                       error));
    if (writer->compression.codec == BG_CODEC_SNAPPY) {
        const uint32_t checksum = snappy_checksum(records);
        bg_buffer_append(&writer->compressed, &checksum, sizeof checksum);
    }
    BG_TRY(bg_buffer_check(&writer->compressed, error));

    bg_avro_write_long(&writer->file, writer->record_count);
    bg_avro_write_bytes(&writer->file, bg_buffer_bytes(&writer->compressed));
    bg_buffer_append(&writer->file, writer->sync, sizeof writer->sync);
    writer->records.size = 0;
    writer->record_count = 0;
    return bg_buffer_check(&writer->file, error);
}

void bg_avro_writer_release(bg_avro_writer *writer) {
    bg_buffer_release(&writer->file);
    bg_buffer_release(&writer->records);
    bg_buffer_release(&writer->compressed);
}
