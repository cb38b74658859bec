#include "format/orc/tail.h"

#include "format/orc/protobuf.h"

#define MAGIC "ORC"
#define LARGEST_POSTSCRIPT UINT8_MAX
#define USUAL_CHUNK_SIZE (256 * BG_KIB)
/* A chunk's header has 23 bits for its size. */
#define LARGEST_CHUNK_SIZE (8 * BG_MIB)

static const bg_codec CODECS[] = {BG_CODEC_NONE,    BG_CODEC_DEFLATE, BG_CODEC_SNAPPY, BG_CODEC_LZO,
                                  BG_CODEC_LZ4_RAW, BG_CODEC_ZSTD,    BG_CODEC_BROTLI};

/* Fills `numbers` by field. Absent ones stay as they are. */
static bool read_numbers(bg_bytes message, uint64_t *numbers, size_t count) {
    bg_message in = {message};
    while (bg_message_next(&in)) {
        if (in.field < count && !in.bytes.data) {
            numbers[in.field] = in.number;
        }
    }
    return !in.failed;
}

static bool take_front(bg_orc_range *from, uint64_t size, bg_orc_range *taken) {
    if (size > (uint64_t)from->size) {
        return false;
    }
    *taken = (bg_orc_range){from->offset, (int64_t)size};
    *from = (bg_orc_range){from->offset + taken->size, from->size - taken->size};
    return true;
}

static bool take_back(bg_orc_range *from, uint64_t size, bg_orc_range *taken) {
    if (size > (uint64_t)from->size) {
        return false;
    }
    from->size -= (int64_t)size;
    *taken = (bg_orc_range){from->offset + from->size, (int64_t)size};
    return true;
}

/* Only the first writers left the magic out, and they stated their version. */
static bergy_status check_version(bg_bytes postscript, bergy_error *error) {
    bg_message magic = {postscript};
    bg_message version = {postscript};
    const bool has_version = bg_message_next_number(&version, BG_ORC_POSTSCRIPT_VERSION);
    if (bg_message_find(&magic, BG_ORC_POSTSCRIPT_MAGIC)
            ? !bg_bytes_equal(magic.bytes, bg_bytes_of_text(MAGIC))
            : !has_version) {
        return bg_orc_fail_damaged(error);
    }
    if (has_version && version.number > 0) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "ORC's file versions after 0.12 are not supported");
    }
    return BERGY_OK;
}

/* Takes the tail off `*content`. */
static bergy_status read_postscript(bg_orc_file *file, bg_orc_range *content, bg_orc_range *footer,
                                    bergy_error *error) {
    uint8_t end[LARGEST_POSTSCRIPT + 1] = {0};
    const size_t size = (size_t)BG_MIN(content->size, (int64_t)sizeof end);
    BG_TRY(bg_input_read(file->source.input, content->size - (int64_t)size, size, end, error));
    file->source.counters->bytes_read += (int64_t)size;
    bg_orc_range range;
    if (size == 0 || !take_back(content, end[size - 1] + 1U, &range)) {
        return bg_orc_fail_damaged(error);
    }

    const bg_bytes postscript = bg_bytes_of(end + size - range.size, end[size - 1]);
    uint64_t numbers[BG_ORC_POSTSCRIPT_WRITER_VERSION + 1] = {[BG_ORC_POSTSCRIPT_BLOCK_SIZE] =
                                                                  USUAL_CHUNK_SIZE};
    if (!read_numbers(postscript, numbers, BG_COUNT_OF(numbers)) ||
        !take_back(content, numbers[BG_ORC_POSTSCRIPT_FOOTER_LENGTH], footer) ||
        !take_back(content, numbers[BG_ORC_POSTSCRIPT_METADATA_LENGTH], &file->statistics)) {
        return bg_orc_fail_damaged(error);
    }
    BG_TRY(check_version(postscript, error));
    if (numbers[BG_ORC_POSTSCRIPT_COMPRESSION] >= BG_COUNT_OF(CODECS)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "ORC's compression number %llu is not supported",
                       (unsigned long long)numbers[BG_ORC_POSTSCRIPT_COMPRESSION]);
    }
    file->source.codec = CODECS[numbers[BG_ORC_POSTSCRIPT_COMPRESSION]];
    file->source.chunk_size = BG_MIN(numbers[BG_ORC_POSTSCRIPT_BLOCK_SIZE], LARGEST_CHUNK_SIZE);
    file->writer_version = numbers[BG_ORC_POSTSCRIPT_WRITER_VERSION];
    return BERGY_OK;
}

static bool read_stripe(bg_bytes message, bg_orc_range content, int64_t *row_count, bg_orc_stripe *stripe) {
    uint64_t numbers[BG_ORC_STRIPE_ROWS + 1] = {0};
    bool is_sound = read_numbers(message, numbers, BG_COUNT_OF(numbers));
    /* The offset and the lengths come in the order of the bytes, and the footer is last. */
    for (size_t field = BG_ORC_STRIPE_OFFSET; is_sound && field <= BG_ORC_STRIPE_FOOTER_LENGTH; field++) {
        is_sound = take_front(&content, numbers[field], &stripe->footer);
    }
    stripe->offset = (int64_t)numbers[BG_ORC_STRIPE_OFFSET];
    stripe->first_position = *row_count;
    stripe->row_count = (int64_t)numbers[BG_ORC_STRIPE_ROWS];
    return is_sound && stripe->row_count >= 0 && BG_ADD_FITS(*row_count, stripe->row_count, row_count);
}

static bergy_status read_footer(bg_orc_file *file, bg_bytes footer, bg_orc_range content, bg_arena *arena,
                                bergy_error *error) {
    file->stripes = BG_NEW(arena, bg_orc_stripe, bg_message_count(footer, BG_ORC_FOOTER_STRIPES));
    BG_TRY_ALLOC(file->stripes, error);

    int64_t row_count = 0;
    uint64_t stated_count = 0;
    bg_message in = {footer};
    while (bg_message_next(&in)) {
        if (in.field == BG_ORC_FOOTER_ENCRYPTION) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "the ORC file is encrypted, which is not supported");
        }
        if (in.field == BG_ORC_FOOTER_STRIPES) {
            in.failed = !read_stripe(in.bytes, content, &row_count, &file->stripes[file->stripe_count++]);
        }
        stated_count = in.field == BG_ORC_FOOTER_ROWS ? in.number : stated_count;
        file->writer = in.field == BG_ORC_FOOTER_WRITER ? in.number : file->writer;
    }
    if (in.failed || stated_count != (uint64_t)row_count) {
        return bg_orc_fail_damaged(error);
    }
    return bg_orc_schema_read(footer, arena, &file->schema, &file->column_count, error);
}

bergy_status bg_orc_tail_read(bg_orc_file *file, bg_arena *arena, bergy_error *error) {
    bg_orc_range content = {0, file->source.input->size};
    bg_orc_range range;
    bg_bytes footer;
    BG_TRY(read_postscript(file, &content, &range, error));
    BG_TRY(bg_orc_read_message(&file->source, range, arena, &footer, error));
    return read_footer(file, footer, content, arena, error);
}

/* Streams lie one after another from the start of the stripe. */
static bool read_stream(const bg_orc_file *file, bg_bytes message, bg_orc_range *rest,
                        bg_orc_column_layout *columns) {
    uint64_t numbers[BG_ORC_STREAM_LENGTH + 1] = {0};
    bg_orc_range range;
    if (!read_numbers(message, numbers, BG_COUNT_OF(numbers)) ||
        !take_front(rest, numbers[BG_ORC_STREAM_LENGTH], &range) ||
        numbers[BG_ORC_STREAM_COLUMN] >= file->column_count) {
        return false;
    }
    if (numbers[BG_ORC_STREAM_KIND] < BG_ORC_STREAM_KINDS) {
        columns[numbers[BG_ORC_STREAM_COLUMN]].streams[numbers[BG_ORC_STREAM_KIND]] = range;
    }
    return true;
}

static bool read_encoding(bg_bytes message, bg_orc_column_layout *column) {
    uint64_t numbers[BG_ORC_ENCODING_DICTIONARY_SIZE + 1] = {0};
    const bool is_sound = read_numbers(message, numbers, BG_COUNT_OF(numbers));
    column->encoding = (unsigned)numbers[BG_ORC_ENCODING_KIND];
    column->dictionary_size = numbers[BG_ORC_ENCODING_DICTIONARY_SIZE];
    return is_sound && numbers[BG_ORC_ENCODING_KIND] <= BG_ORC_HIGHEST_ENCODING;
}

bergy_status bg_orc_stripe_layout_read(const bg_orc_file *file, const bg_orc_stripe *stripe, bg_arena *arena,
                                       bg_orc_stripe_layout *layout, bergy_error *error) {
    bg_message in = {0};
    BG_TRY(bg_orc_read_message(&file->source, stripe->footer, arena, &in.rest, error));
    layout->columns = BG_NEW(arena, bg_orc_column_layout, file->column_count);
    BG_TRY_ALLOC(layout->columns, error);

    bg_orc_range rest = {stripe->offset, stripe->footer.offset - stripe->offset};
    size_t encoding_count = 0;
    while (bg_message_next(&in)) {
        if (in.field == BG_ORC_LAYOUT_STREAMS) {
            in.failed = !read_stream(file, in.bytes, &rest, layout->columns);
        } else if (in.field == BG_ORC_LAYOUT_ENCODINGS) {
            in.failed = encoding_count == file->column_count ||
                        !read_encoding(in.bytes, &layout->columns[encoding_count]);
            encoding_count++;
        } else if (in.field == BG_ORC_LAYOUT_TIME_ZONE) {
            layout->time_zone = in.bytes;
        }
    }
    return in.failed || encoding_count != file->column_count ? bg_orc_fail_damaged(error) : BERGY_OK;
}
