#include "format/open.h"

#include "format/avro/reader.h"
#include "format/orc/reader.h"
#include "format/parquet/read/reader.h"

typedef bergy_status (*opener)(bg_input *input, const bg_file_request *request, bg_read_counters *counters,
                               bg_file_reader **reader, bergy_error *error);

static opener opener_of(bg_file_format format) {
    switch (format) {
    case BG_FORMAT_PARQUET:
        return bg_parquet_open;
    case BG_FORMAT_AVRO:
        return bg_avro_open;
    case BG_FORMAT_ORC:
        return bg_orc_open;
    default:
        return NULL;
    }
}

bergy_status bg_file_open(const bg_storage *storage, const bg_file_request *request,
                          bg_read_counters *counters, bg_file_reader **reader, bergy_error *error) {
    const bergy_file *file = request->file;
    const opener open_format = opener_of(file->format);
    if (!open_format) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%s: %s data files are not supported", file->path,
                       bg_file_format_name(file->format));
    }
    if (file->key_metadata.size > 0) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%s: the file is encrypted, which is not supported",
                       file->path);
    }

    bg_input *input = NULL;
    BG_TRY(storage->open(storage, file->path, file->file_size, &input, error));
    BG_TRY_IN(open_format(input, request, counters, reader, error), error, "%s", file->path);
    return BERGY_OK;
}
