/* What S3, Azure, GCS and the issuers of their credentials answer. The input is a byte that chooses the
 * store, its properties, a letter for each call to make, the content of every local file, and the replies. */
#include "fuzz/harness/files.h"
#include "fuzz/harness/fuzz.h"
#include "fuzz/harness/servers.h"
#include "storage/aws/issuers.h"
#include "storage/azure/azure.h"
#include "storage/gcs/gcs.h"
#include "storage/object/object_storage.h"
#include "storage/s3/s3.h"

#include <stdlib.h>

#define MOST_CALLS 4

static bergy_status touch_file(void *context, const bg_listed_file *file, bergy_error *error) {
    (void)context;
    (void)error;
    fuzz_touch_text(file->location);
    FUZZ_REQUIRE(file->size >= 0);
    return BERGY_OK;
}

static bergy_status read_some(const bg_storage *storage, const char *location, int64_t expected_size,
                              bergy_error *error) {
    uint8_t bytes[16];
    bg_input *input;
    BG_TRY(storage->open(storage, location, expected_size, &input, error));
    FUZZ_REQUIRE(input->size >= 0);
    const bergy_status status =
        bg_input_read(input, 0, BG_MIN(sizeof bytes, (size_t)input->size), bytes, error);
    bg_input_close(input);
    return status;
}

/* Straight to the store, since the storage above it sends parts only of megabytes. */
static bergy_status upload(bg_store *store, const char *location, bergy_error *error) {
    const bg_store_kind *kind = store->kind;
    const char *tags[2] = {0};
    const char *id;
    bg_object object;
    BG_TRY(bg_object_parse(location, fuzz_arena(), &object, error));
    BG_TRY(kind->begin_upload(store, &object, fuzz_arena(), &id, error));

    bergy_status status = BERGY_OK;
    for (int i = 0; i < 2 && status == BERGY_OK; i++) {
        const bg_upload_part part = {i + 1, i * 4, bg_bytes_of_text("part"), i == 1};
        status = kind->put_part(store, &object, id, &part, fuzz_arena(), &tags[i], error);
    }
    if (status == BERGY_OK) {
        status = kind->complete_upload(store, &object, id, &(bergy_names){.items = tags, .count = 2}, error);
    }
    if (status != BERGY_OK) {
        kind->abort_upload(store, &object, id);
    }
    return status;
}

/* An instance's metadata gives its keys in the same form. */
static bergy_status ask_container(bergy_error *error) {
    static const char VARIABLE[] = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
    bg_credentials credentials = {0};
    FUZZ_REQUIRE(setenv(VARIABLE, "https://fuzz.invalid", true) == 0);
    const bergy_status status = bg_aws_ask_container(fuzz_arena(), &credentials, error);
    FUZZ_REQUIRE(unsetenv(VARIABLE) == 0);
    return status;
}

static bergy_status call(const bg_storage *storage, const char *folder, char letter, bergy_error *error) {
    const char *const files[] = {bg_arena_format(fuzz_arena(), "%s/a", folder),
                                 bg_arena_format(fuzz_arena(), "%s/b", folder)};
    bergy_names names = {0};
    bergy_status status;
    switch (letter) {
    case 'l':
        status = storage->list(storage, folder, &names, error);
        bg_arena_release(&names.arena);
        return status;
    case 'k':
        return storage->walk(storage, folder, &(bg_listing_visitor){touch_file}, error);
    case 'w':
        return bg_storage_write_file(storage, files[0], bg_bytes_of_text("content"), error);
    case 'u':
        return upload(bg_store_of(storage), files[0], error);
    case 'd':
        return storage->remove(storage, files[0], error);
    case 'D':
        return bg_storage_remove_all(storage, files, BG_COUNT_OF(files), (bool[BG_COUNT_OF(files)]){0},
                                     error);
    case 'c':
        return ask_container(error);
    case 's':
        return bg_storage_size(storage, files[0], &(int64_t){0}, error);
    default:
        return read_some(storage, files[0], letter == 'R' ? 10 : BG_SIZE_UNKNOWN, error);
    }
}

void fuzz_store_replies(bg_bytes input) {
    static const struct {
        const bg_store_kind *(*kind)(void);
        const char *folder;
    } STORES[] = {{bg_s3_kind, "s3://bucket/t"},
                  {bg_azure_kind, "abfss://bucket@account.dfs.core.windows.net/t"},
                  {bg_gcs_kind, "gs://bucket/t"}};
    const size_t choice = fuzz_take_byte(&input) % BG_COUNT_OF(STORES);
    const bergy_properties properties = fuzz_take_properties(&input);
    const char *letters = fuzz_take_text(&input);
    fuzz_put_file("", fuzz_take_part(&input));
    fuzz_put_replies(input);

    const bg_store_kind *kind = STORES[choice].kind();
    const bg_lender no_lender = {0};
    bg_store *store;
    if (fuzz_accepts(kind->open(&properties, &no_lender, &store, &fuzz_error))) {
        bg_object_storage storage;
        store->kind = kind;
        bg_object_storage_init(&storage, store);
        for (size_t i = 0; i < MOST_CALLS && letters[i]; i++) {
            fuzz_accepts(call(&storage.storage, STORES[choice].folder, letters[i], &fuzz_error));
        }
        kind->close(store);
    }
}
