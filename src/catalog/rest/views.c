#include "catalog/rest/views.h"

#include "catalog/rest/tables.h"

/* Ends the call, whose body is ready. */
static bergy_status ask_for_view(bg_rest_call *call, bg_rest_endpoint endpoint, const bg_name *name,
                                 bergy_view **view, bergy_error *error) {
    bergy_status status;
    if (endpoint != BG_REST_LOAD_VIEW) {
        BG_TRY_OR_DONE(bg_rest_check_new_name(call->client, name, error));
    }
    BG_TRY_OR_DONE(bg_rest_call_aim(call, endpoint, name, error));
    BG_TRY_OR_DONE(bg_rest_call_send(call, error));

    const bg_json *json = bg_json_member(call->reply, "metadata");
    const char *file = bg_json_string(bg_json_member(call->reply, BG_REST_METADATA_LOCATION));
    status = json && file ? bg_view_from_json(json, file, view, error)
                          : bg_rest_call_lacks(call, "a view's metadata", error);
    if (status != BERGY_OK) {
        bg_error_add_context(error, "the catalog's metadata for %s", name->text);
    }
done:
    return bg_rest_call_end(call, status);
}

bergy_status bg_rest_load_view(bg_session *session, const bg_name *name, bergy_view **view,
                               bergy_error *error) {
    return ask_for_view(&(bg_rest_call){session->catalog->state}, BG_REST_LOAD_VIEW, name, view, error);
}

bergy_status bg_rest_create_view(bg_session *session, const bg_name *name, const bg_view_draft *draft,
                                 bergy_view **view, bergy_error *error) {
    const bergy_metadata *common = draft->common;
    bg_rest_call call = {session->catalog->state};
    bg_json_open(&call.body, NULL, '{');
    bg_json_put_text(&call.body, "name", name->table);
    bg_json_put_text(&call.body, "location", *common->location ? common->location : NULL);
    bg_schema_put_json(&call.body, "schema", common->schema);
    bg_view_put_version(&call.body, "view-version", draft);
    bg_properties_put_json(&call.body, "properties", &common->properties);
    bg_json_close(&call.body, '}');
    return ask_for_view(&call, BG_REST_CREATE_VIEW, name, view, error);
}

bergy_status bg_rest_register_view(bg_session *session, const bg_name *name, const char *file,
                                   bergy_view **view, bergy_error *error) {
    bg_rest_call call = {session->catalog->state};
    bg_rest_put_registration(&call.body, name, file, false);
    return ask_for_view(&call, BG_REST_REGISTER_VIEW, name, view, error);
}
