#include "format/text/text_input.h"

#include "base/cancel.h"
#include "format/text/marks.h"

#define COMPRESSED_PIECE_SIZE (256 * BG_KIB)
#define MAGIC_SIZE 4
#define MAGIC(text) {(const uint8_t *)(text), sizeof(text) - 1}

static const struct {
    size_t offset;
    bg_bytes magic;
    const char *what;
} OTHER_FORMATS[] = {
    {0, MAGIC("PK\x03\x04"),
     "a spreadsheet workbook (xlsx, ods) or a zip archive; save the sheet as CSV, or unpack it"},
    {0, MAGIC("\xD0\xCF\x11\xE0"), "a spreadsheet workbook (xls); save the sheet as CSV"},
    {0, MAGIC("\x1F\x8B"), "compressed twice; decompress it first"},
    {4, MAGIC("1AY&SY"), "compressed with bzip2, and only gzip and zstd are read; decompress it first"},
    {0, MAGIC("\xFD\x37zXZ"), "compressed with xz, and only gzip and zstd are read; decompress it first"},
    {0, MAGIC("\x04\x22\x4D\x18"),
     "compressed with lz4, and only gzip and zstd are read; decompress it first"},
    {257, MAGIC("ustar\0"), "a tar archive; unpack it first"},
    {257, MAGIC("ustar  \0"), "a tar archive; unpack it first"},
    {0, MAGIC("PAR1\x15"), "Parquet, which is read neither compressed as a whole nor as text"},
    {0, MAGIC("Obj\x01"), "an Avro file, and only CSV, JSON and Parquet are read"},
    {0, MAGIC("ARROW1\0"), "an Arrow file, and only CSV, JSON and Parquet are read"},
    {0, MAGIC("SQLite format 3\0"), "an SQLite database, and only CSV, JSON and Parquet are read"},
    {0, MAGIC("%PDF-"), "a PDF document, and only CSV, JSON and Parquet are read"},
    {0, MAGIC("<?xml"), "XML, and only CSV, JSON and Parquet are read; save a workbook's sheet as CSV"},
};

static bergy_status refuse_other_formats(bg_bytes start, bergy_error *error) {
    for (size_t i = 0; i < BG_COUNT_OF(OTHER_FORMATS); i++) {
        const size_t offset = BG_MIN(OTHER_FORMATS[i].offset, start.size);
        if (bg_bytes_starts_with(bg_bytes_of(start.data + offset, start.size - offset),
                                 OTHER_FORMATS[i].magic)) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "it is %s", OTHER_FORMATS[i].what);
        }
    }
    return BERGY_OK;
}

static bergy_status start(bg_text_input *input, bergy_error *error) {
    bg_input *file = input->file;
    uint8_t magic[MAGIC_SIZE];
    const size_t size = BG_MIN((size_t)file->size, sizeof magic);
    BG_TRY(bg_input_read(file, 0, size, magic, error));
    if (bg_input_is_remote(file)) {
        file->storage->expect(file, &(bg_file_range){0, file->size}, 1, input);
    }
    input->codec = bg_codec_of_stream(bg_bytes_of(magic, size));
    return input->codec == BG_CODEC_NONE ? BERGY_OK
                                         : bg_decompressor_create(input->codec, &input->decompressor, error);
}

static bergy_status append_stored(bg_text_input *input, size_t size, bg_pile *to, bergy_error *error) {
    size = BG_MIN(size, (size_t)(input->file->size - input->offset));
    uint8_t *end = bg_pile_reserve(to, size);
    BG_TRY_ALLOC(end, error);
    BG_TRY(bg_input_read(input->file, input->offset, size, end, error));
    input->offset += (int64_t)size;
    to->size += size;
    return BERGY_OK;
}

static bergy_status append_decompressed(bg_text_input *input, size_t size, bg_pile *to, bergy_error *error) {
    BG_TRY_ALLOC(bg_pile_reserve(to, size), error);
    while (size > 0 && !input->has_ended) {
        if (input->unused.size == 0) {
            input->compressed.size = 0;
            BG_TRY(bg_cancel_check(error));
            BG_TRY(append_stored(input, COMPRESSED_PIECE_SIZE, &input->compressed, error));
            input->unused = bg_pile_bytes(&input->compressed);
        }
        const bool has_input = input->unused.size > 0;
        size_t written = size;
        BG_TRY(bg_decompressor_step(input->decompressor, &input->unused, to->block->data + to->size, &written,
                                    error));
        to->size += written;
        size -= written;
        input->has_ended = !has_input && written == 0;
    }
    if (input->has_ended && !bg_decompressor_is_whole(input->decompressor)) {
        return BG_FAIL(error, BERGY_CORRUPT, "its %s data is cut off", bg_codec_name(input->codec));
    }
    return BERGY_OK;
}

static bergy_status append_undecoded(bg_text_input *input, size_t size, bg_pile *to, bergy_error *error) {
    if (input->decompressor) {
        return append_decompressed(input, size, to, error);
    }
    BG_TRY(append_stored(input, size, to, error));
    input->has_ended = input->offset == input->file->size;
    return BERGY_OK;
}

bergy_status bg_text_input_read(bg_text_input *input, size_t size, bg_pile *text, bergy_error *error) {
    const bool is_first = !input->decoder.has_started;
    const size_t before = text->size;
    BG_TRY(is_first ? start(input, error) : BERGY_OK);
    BG_TRY(append_undecoded(input, size, text, error));
    if (is_first) {
        BG_TRY(refuse_other_formats(bg_bytes_of(text->block->data + before, text->size - before), error));
    }

    /* The first letter beyond ASCII tells the encoding, so it has to be whole. */
    const size_t tail = BG_MIN(text->size - before, (size_t)BG_LONGEST_CODE_POINT);
    if (!input->decoder.encoding && !bg_is_ascii(bg_bytes_of(text->block->data + text->size - tail, tail))) {
        BG_TRY(append_undecoded(input, BG_LONGEST_CODE_POINT, text, error));
    }
    return bg_decode_piece(&input->decoder, text, before, input->has_ended, error);
}

void bg_text_input_close(bg_text_input *input) {
    bg_input_close(input->file);
    bg_decoder_release(&input->decoder);
    bg_decompressor_free(input->decompressor);
    bg_pile_release(&input->compressed);
    *input = (bg_text_input){0};
}
