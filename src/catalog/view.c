/* The public calls on views. A kind keeps their names as it keeps those of tables. */
#include <bergy/view.h>

#include "base/sized.h"
#include "catalog/metadata_file.h"
#include "catalog/service.h"

static bergy_status require_views(const bergy_catalog *catalog, bergy_error *error) {
    return catalog->kind->has_views
               ? BERGY_OK
               : BG_FAIL(error, BERGY_UNSUPPORTED,
                         "views are not supported in catalog %s, of the type %s: only rest and sql have them",
                         catalog->name, catalog->type);
}

static bergy_status begin_on_view(bergy_catalog *catalog, bg_access access, const char *text,
                                  bg_session **session, bg_name *name, bergy_error *error) {
    BG_TRY(require_views(catalog, error));
    BG_TRY(bg_session_begin_on_table(catalog, access, text, session, name, error));
    name->is_view = true;
    return BERGY_OK;
}

static bergy_status read_file(const bg_session *session, const char *file, bergy_view **view,
                              bergy_error *error) {
    bg_buffer text = {0};
    bergy_status status = bg_metadata_text_read(session->catalog->storage, file, &text, error);
    if (status == BERGY_OK) {
        status = bg_view_parse(bg_buffer_bytes(&text), file, view, error);
    }
    bg_buffer_release(&text);
    return status;
}

static bergy_status register_file(bg_session *session, const bg_name *name, const char *file,
                                  bergy_view **view, bergy_error *error) {
    bergy_view *read;
    BG_TRY(read_file(session, file, &read, error));
    const bergy_status status =
        session->catalog->kind->swap_pointer(session, &(bg_pointer_swap){name, .wanted = file}, error);
    if (status != BERGY_OK) {
        bergy_view_free(read);
        return status;
    }
    *view = read;
    return BERGY_OK;
}

static bergy_status store(bg_session *session, const bg_name *name, const bg_view_draft *draft,
                          bergy_view **view, bergy_error *error) {
    const bg_storage *storage = session->catalog->storage;
    bg_buffer text = {0};
    const char *file;
    bergy_status status;
    bg_view_put_json(&text, draft);
    BG_TRY_OR_DONE(bg_buffer_check(&text, error));
    BG_TRY_OR_DONE(bg_metadata_file_name(draft->common, NULL, &session->arena, &file, error));
    BG_TRY_OR_DONE(bg_metadata_text_write(storage, file, bg_buffer_bytes(&text), error));
    status = register_file(session, name, file, view, error);
    if (status != BERGY_OK && status != BERGY_COMMIT_UNKNOWN) {
        bg_storage_discard(storage, file);
    }
done:
    bg_buffer_release(&text);
    return status;
}

static bergy_status create(bg_session *session, const bg_name *name, const bergy_view_definition *definition,
                           bergy_view **view, bergy_error *error) {
    const bg_catalog_kind *kind = session->catalog->kind;
    const char *location = "";
    if (!kind->service) {
        BG_TRY(kind->load_namespace(session, name, &(bergy_properties){0}, &session->arena, error));
    }
    if (definition->location || !kind->service) {
        BG_TRY(bg_catalog_find_location(session, name, definition->location, &location, error));
    }

    bg_view_draft draft;
    bergy_status status = bg_view_define(definition, location, &draft, error);
    if (status == BERGY_OK) {
        status = (kind->service ? kind->service->create_view : store)(session, name, &draft, view, error);
    }
    bergy_metadata_free(draft.common);
    return status;
}

bergy_status bergy_catalog_create_view(bergy_catalog *catalog, const char *name,
                                       const bergy_view_definition *definition, bergy_view **view,
                                       bergy_error *error) {
    bergy_view_definition full;
    bg_session *session;
    bg_name parsed;
    bg_sized_read(&full, sizeof full, definition);
    BG_TRY(begin_on_view(catalog, BG_ACCESS_WRITE, name, &session, &parsed, error));
    return bg_session_end(session, create(session, &parsed, &full, view, error));
}

bergy_status bergy_catalog_register_view(bergy_catalog *catalog, const char *name,
                                         const char *metadata_location, bergy_view **view,
                                         bergy_error *error) {
    const bg_table_service *service = catalog->kind->service;
    bg_session *session;
    bg_name parsed;
    const char *file;
    BG_TRY(begin_on_view(catalog, BG_ACCESS_WRITE, name, &session, &parsed, error));
    bergy_status status = bg_catalog_find_location(session, &parsed, metadata_location, &file, error);
    if (status == BERGY_OK) {
        status = (service ? service->register_view : register_file)(session, &parsed, file, view, error);
    }
    return bg_session_end(session, status);
}

static bergy_status follow_pointer(bg_session *session, const bg_name *name, bergy_view **view,
                                   bergy_error *error) {
    const char *file;
    BG_TRY(session->catalog->kind->read_pointer(session, name, &file, error));
    return read_file(session, file, view, error);
}

bergy_status bergy_catalog_load_view(bergy_catalog *catalog, const char *name, bergy_view **view,
                                     bergy_error *error) {
    const bg_table_service *service = catalog->kind->service;
    bg_session *session;
    bg_name parsed;
    BG_TRY(begin_on_view(catalog, BG_ACCESS_READ, name, &session, &parsed, error));
    return bg_session_end(session,
                          (service ? service->load_view : follow_pointer)(session, &parsed, view, error));
}

bergy_status bergy_catalog_list_views(bergy_catalog *catalog, const char *namespace_name, bergy_names **names,
                                      bergy_error *error) {
    *names = NULL;
    BG_TRY(require_views(catalog, error));
    return bg_catalog_list(catalog, namespace_name, BG_LIST_VIEWS, names, error);
}

bergy_status bergy_catalog_drop_view(bergy_catalog *catalog, const char *name, bergy_error *error) {
    bg_session *session;
    bg_name parsed;
    const char *file;
    BG_TRY(begin_on_view(catalog, BG_ACCESS_WRITE, name, &session, &parsed, error));
    return bg_session_end(session, catalog->kind->drop_table(session, &parsed, &file, error));
}
