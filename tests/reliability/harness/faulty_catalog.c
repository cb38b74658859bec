/* Faults in the catalog's and the storage's tables of functions, as a server would cause them. */
#include "reliability/harness/faults.h"

#include "catalog/catalog.h"

static const bg_catalog_kind *real;
static bool loses_race;

static bergy_status pass(unsigned call, bergy_error *error) {
    return faults_strike(call, NULL) ? BG_FAIL(error, BERGY_IO_FAILED, INJECTED_CAUSE) : BERGY_OK;
}

static bergy_status open_input(const bg_storage *storage, const char *location, int64_t expected_size,
                               bg_input **input, bergy_error *error) {
    BG_TRY(pass(CALL_STORAGE, error));
    return bg_storage_local()->open(storage, location, expected_size, input, error);
}

static bergy_status read_input(bg_input *input, int64_t offset, size_t size, void *to, bergy_error *error) {
    BG_TRY(pass(CALL_STORAGE, error));
    return bg_storage_local()->read(input, offset, size, to, error);
}

static bergy_status create(const bg_storage *storage, const char *location, bg_create_mode mode,
                           bg_output **output, bergy_error *error) {
    BG_TRY(pass(CALL_STORAGE, error));
    return bg_storage_local()->create(storage, location, mode, output, error);
}

static bergy_status write_output(bg_output *output, const void *data, size_t size, bergy_error *error) {
    BG_TRY(pass(CALL_STORAGE, error));
    return bg_storage_local()->write(output, data, size, error);
}

static bergy_status finish(bg_output *output, bergy_error *error) {
    const bergy_status status = pass(CALL_STORAGE, error);
    if (status != BERGY_OK) {
        bg_output_abandon(&output);
        return status;
    }
    return bg_storage_local()->finish(output, error);
}

static bergy_status remove_file(const bg_storage *storage, const char *location, bergy_error *error) {
    BG_TRY(pass(CALL_STORAGE_REMOVE, error));
    return bg_storage_local()->remove(storage, location, error);
}

static bergy_status list(const bg_storage *storage, const char *folder, bergy_names *names,
                         bergy_error *error) {
    BG_TRY(pass(CALL_STORAGE, error));
    return bg_storage_local()->list(storage, folder, names, error);
}

static bergy_status walk(const bg_storage *storage, const char *folder, const bg_listing_visitor *visitor,
                         bergy_error *error) {
    BG_TRY(pass(CALL_STORAGE, error));
    return bg_storage_local()->walk(storage, folder, visitor, error);
}

static bergy_status begin(bergy_catalog *catalog, bg_access access, bg_session **session,
                          bergy_error *error) {
    BG_TRY(pass(CALL_CATALOG, error));
    return real->begin(catalog, access, session, error);
}

static bergy_status list_namespaces(bg_session *session, const bg_name *parent, bergy_names *names,
                                    bergy_error *error) {
    BG_TRY(pass(CALL_CATALOG, error));
    return real->list_namespaces(session, parent, names, error);
}

static bergy_status load_namespace(bg_session *session, const bg_name *name, bergy_properties *properties,
                                   bg_arena *arena, bergy_error *error) {
    BG_TRY(pass(CALL_CATALOG, error));
    return real->load_namespace(session, name, properties, arena, error);
}

static bergy_status list_tables(bg_session *session, const bg_name *parent, bergy_names *names,
                                bergy_error *error) {
    BG_TRY(pass(CALL_CATALOG, error));
    return real->list_tables(session, parent, names, error);
}

static bergy_status read_pointer(bg_session *session, const bg_name *name, const char **file,
                                 bergy_error *error) {
    BG_TRY(pass(CALL_CATALOG, error));
    return real->read_pointer(session, name, file, error);
}

static bergy_status lock(bg_session *session, bergy_error *error) {
    BG_TRY(pass(CALL_CATALOG, error));
    return real->lock(session, error);
}

static bergy_status swap_pointer(bg_session *session, const bg_pointer_swap *swap, bergy_error *error) {
    if (loses_race) {
        loses_race = false;
        return real->swap_pointer(session, &(bg_pointer_swap){swap->name, "another file", swap->wanted},
                                  error);
    }
    const fault_kind *struck = faults_strike(CALL_SWAP, NULL);
    if (!struck) {
        return real->swap_pointer(session, swap, error);
    }
    BG_TRY(struck->effect == FAULT_LOSES_REPLY ? real->swap_pointer(session, swap, error) : BERGY_OK);
    return BG_FAIL(error, struck->status, INJECTED_CAUSE);
}

void faults_lose_race(bool loses) {
    loses_race = loses;
}

void faults_attach(bergy_catalog *catalog) {
    static bg_storage storage;
    const bg_storage *local = bg_storage_local();
    storage = (bg_storage){open_input, read_input,     local->close, create, write_output,
                           finish,     local->abandon, remove_file,  list,   walk};
    bg_storage_release(catalog->storage);
    catalog->storage = &storage;

    static bg_catalog_kind kind;
    real = catalog->kind;
    kind = *real;
    kind.begin = begin;
    kind.list_namespaces = list_namespaces;
    kind.load_namespace = load_namespace;
    kind.list_tables = list_tables;
    kind.read_pointer = read_pointer;
    kind.lock = lock;
    kind.swap_pointer = swap_pointer;
    catalog->kind = &kind;
    loses_race = false;
}
