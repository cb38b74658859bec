#include "catalog/rest/tables.h"

#include "base/text.h"
#include "catalog/rest/lender.h"
#include "catalog/rest/updates.h"
#include "catalog/rest/views.h"
#include "spec/table_properties.h"
#include "storage/http/url.h"
#include "storage/identity.h"

bergy_status bg_rest_check_new_name(const bg_rest_client *client, const bg_name *name, bergy_error *error) {
    bg_buffer url = {0};
    const bg_rest_endpoint endpoint = name->level_count ? BG_REST_LOAD_TABLE : BG_REST_CREATE_TABLE;
    const bergy_status status = bg_rest_append_url(&url, client, endpoint, name, error);
    bg_buffer_release(&url);
    return status;
}

static bergy_status read_metadata(const bg_rest_call *call, const bg_name *name, bool is_staged,
                                  bergy_metadata **metadata, bergy_error *error) {
    const bg_json *json = bg_json_member(call->reply, "metadata");
    const char *file = bg_json_string(bg_json_member(call->reply, BG_REST_METADATA_LOCATION));
    if (!json || (!is_staged && !file)) {
        return bg_rest_call_lacks(call, json ? "a " BG_REST_METADATA_LOCATION : "a table's metadata", error);
    }
    BG_TRY_IN(bg_metadata_from_json(json, is_staged ? NULL : file, metadata, error), error,
              "the catalog's metadata for %s", name->text);
    return BERGY_OK;
}

/* Reading the files ourselves would pass by the filters and masks that such a server applies. */
static bergy_status check_readable(const bergy_catalog *catalog, const bg_rest_call *call,
                                   const bg_name *name, bergy_error *error) {
    static const char key[] = "scan-planning-mode";
    const char *mode = bg_json_string(bg_json_member(bg_json_member(call->reply, "config"), key));
    mode = mode ? mode : bergy_properties_get(&catalog->properties, key);
    if (mode && bg_equal_ignoring_case(bg_bytes_of_text(mode), "server")) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "%s has %s=server, which is not supported", name->text, key);
    }
    const bg_json *restrictions = bg_json_member(call->reply, "read-restrictions");
    for (const bg_json *rule = restrictions ? restrictions->first : NULL; rule; rule = rule->next) {
        if (rule->count > 0 || (rule->kind == BG_JSON_BOOLEAN && !bg_json_is_true(rule))) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "%s has read-restrictions, which are not supported",
                           name->text);
        }
    }
    return BERGY_OK;
}

static bergy_status read_table(const bg_session *session, const bg_rest_call *call, const bg_name *name,
                               bool is_staged, bg_served_table *table, bergy_error *error) {
    BG_TRY(check_readable(session->catalog, call, name, error));
    BG_TRY(read_metadata(call, name, is_staged, &table->metadata, error));
    const bergy_status status =
        bg_rest_storage_create(session->catalog, name, table->metadata, call->reply, &table->storage, error);
    if (status != BERGY_OK) {
        bergy_metadata_free(table->metadata);
    }
    return status;
}

static bergy_status note_token(bg_session *session, const bg_rest_call *call, const bg_name *name,
                               bergy_error *error) {
    bg_rest_session *own = (bg_rest_session *)session;
    const char *token = bg_json_string(bg_json_member(bg_json_member(call->reply, "config"), BG_REST_TOKEN));
    own->loaded_name = name->text;
    own->loaded_token = token ? bg_arena_text(&session->arena, token) : NULL;
    BG_TRY_ALLOC(own->loaded_token || !token, error);
    return BERGY_OK;
}

static bergy_status load(bg_session *session, const bg_name *name, bool wants_storage, bg_served_table *table,
                         bergy_error *error) {
    bg_rest_call call = {session->catalog->state};
    bergy_status status;
    *table = (bg_served_table){0};
    BG_TRY_OR_DONE(bg_rest_call_aim(&call, BG_REST_LOAD_TABLE, name, error));
    BG_TRY_OR_DONE(bg_rest_call_send(&call, error));
    BG_TRY_OR_DONE(note_token(session, &call, name, error));
    status = wants_storage ? read_table(session, &call, name, false, table, error)
                           : read_metadata(&call, name, false, &table->metadata, error);
done:
    return bg_rest_call_end(&call, status);
}

static void put_definition(bg_buffer *out, const bg_name *name, const bergy_metadata *draft,
                           const char *location, bool is_staged) {
    const char version[] = {(char)('0' + draft->format_version), '\0'};
    bg_json_open(out, NULL, '{');
    bg_json_put_text(out, "name", name->table);
    bg_json_put_text(out, "location", location);
    bg_schema_put_json(out, "schema", draft->schema);
    bg_json_begin_value(out, "partition-spec");
    bg_partition_spec_put_json(out, draft->spec);
    bg_json_begin_value(out, "write-order");
    bg_sort_order_put_json(out, draft->sort_order);
    bg_json_put_bool(out, "stage-create", is_staged);
    bg_json_open(out, "properties", '{');
    for (size_t i = 0; i < draft->properties.count; i++) {
        bg_json_put_text(out, draft->properties.items[i].key, draft->properties.items[i].value);
    }
    bg_json_put_text(out, BG_PROPERTY_FORMAT_VERSION, version);
    bg_json_close(out, '}');
    bg_json_close(out, '}');
}

/* The protocol has no way to advertise that a server cannot stage a table, or choose its location. */
static bool objects_to(const bg_rest_call *call, bergy_status status, const char *word) {
    const bg_complaint complaint = bg_complaint_of(&call->response);
    return (status == BERGY_BAD_REQUEST || status == BERGY_UNSUPPORTED) && strcasestr(complaint.text, word);
}

/* The warehouse is only a name to us, so it takes the namespace's folder. */
static bool has_folder(bg_session *session, const bg_name *name) {
    bergy_properties properties = {0};
    return session->catalog->kind->load_namespace(session, name, &properties, &session->arena, NULL) ==
               BERGY_OK &&
           bg_setting(&properties, BG_NAMESPACE_LOCATION);
}

/* With a NULL location the server chooses. */
static bergy_status create_at(bg_session *session, const bg_name *name, const bergy_metadata *draft,
                              const char *location, bg_creation creation, bg_served_table *table,
                              bergy_error *error) {
    const bool is_staged = creation != BG_CREATION_AT_ONCE;
    bg_rest_call call = {session->catalog->state};
    bergy_status status;
    BG_TRY_OR_DONE(bg_rest_check_new_name(call.client, name, error));
    BG_TRY_OR_DONE(bg_rest_call_aim(&call, BG_REST_CREATE_TABLE, name, error));
    call.is_once = !is_staged;
    put_definition(&call.body, name, draft, location, is_staged);
    status = bg_rest_call_send(&call, error);
    if (status == BERGY_OK) {
        status = read_table(session, &call, name, is_staged, table, error);
    } else if (creation == BG_CREATION_STAGED_IF_IT_CAN && objects_to(&call, status, "stage")) {
        status = create_at(session, name, draft, location, BG_CREATION_AT_ONCE, table, error);
    } else if (!location && objects_to(&call, status, "location") && has_folder(session, name)) {
        BG_TRY_OR_DONE(bg_catalog_choose_location(session, name, &location, error));
        status = create_at(session, name, draft, location, creation, table, error);
    }
done:
    return bg_rest_call_end(&call, status);
}

static bergy_status create(bg_session *session, const bg_name *name, const bergy_metadata *draft,
                           bg_creation creation, bg_served_table *table, bergy_error *error) {
    return create_at(session, name, draft, *draft->location ? draft->location : NULL, creation, table, error);
}

void bg_rest_put_registration(bg_buffer *out, const bg_name *name, const char *file, bool overwrites) {
    bg_json_open(out, NULL, '{');
    bg_json_put_text(out, "name", name->table);
    bg_json_put_text(out, BG_REST_METADATA_LOCATION, file);
    if (overwrites) {
        bg_json_put_bool(out, "overwrite", true);
    }
    bg_json_close(out, '}');
}

static bergy_status register_table(bg_session *session, const bg_name *name, const char *file,
                                   bool overwrites, bg_served_table *table, bergy_error *error) {
    bg_rest_call call = {session->catalog->state};
    bergy_status status;
    BG_TRY_OR_DONE(bg_rest_check_new_name(call.client, name, error));
    BG_TRY_OR_DONE(bg_rest_call_aim(&call, BG_REST_REGISTER_TABLE, name, error));
    bg_rest_put_registration(&call.body, name, file, overwrites);
    status = bg_rest_call_send(&call, error);
    if (status == BERGY_OK) {
        status = read_table(session, &call, name, false, table, error);
    } else if (status == BERGY_TABLE_EXISTS && overwrites) {
        bg_error_add_context(error, "the catalog does not overwrite, so drop %s first", name->text);
    }
done:
    return bg_rest_call_end(&call, status);
}

bergy_status bg_rest_drop(bg_session *session, const bg_name *name, bool purges, bergy_error *error) {
    bg_rest_call call = {session->catalog->state};
    const bergy_status status = bg_rest_call_aim(&call, BG_REST_DROP_TABLE, name, error);
    bg_url_append_parameter(&call.url, "purgeRequested", purges ? "true" : "false");
    return bg_rest_call_end(&call, status == BERGY_OK ? bg_rest_call_send(&call, error) : status);
}

static bergy_status purge(bg_session *session, const bg_name *name, bergy_error *error) {
    return bg_rest_drop(session, name, true, error);
}

static void put_changes(bg_buffer *out, const bg_pointer_swap *swap) {
    const bool has_several = swap->next;
    if (has_several) {
        bg_json_open(out, NULL, '{');
        bg_json_open(out, "table-changes", '[');
    }
    for (; swap; swap = swap->next) {
        bg_json_open(out, NULL, '{');
        bg_rest_put_identifier(out, "identifier", swap->name);
        bg_rest_put_requirements(out, swap->base, swap->metadata ? swap->metadata : swap->base);
        bg_rest_put_updates(out, swap->base, swap->metadata ? swap->metadata : swap->base);
        bg_json_close(out, '}');
    }
    if (has_several) {
        bg_json_close(out, ']');
        bg_json_close(out, '}');
    }
}

static bool creates_any(const bg_pointer_swap *swap) {
    return swap && (!swap->base->file || creates_any(swap->next));
}

static bergy_status commit(bg_session *session, const bg_pointer_swap *swap, bergy_metadata **result,
                           bergy_error *error) {
    const bg_rest_session *own = (const bg_rest_session *)session;
    bg_rest_call call = {session->catalog->state};
    bergy_status status;
    BG_TRY_OR_DONE(bg_rest_call_aim(&call, swap->next ? BG_REST_COMMIT_TABLES : BG_REST_COMMIT_TABLE,
                                    swap->name, error));
    call.pass.token =
        !swap->next && bg_text_equal(own->loaded_name, swap->name->text) ? own->loaded_token : NULL;
    put_changes(&call.body, swap);
    BG_TRY_OR_DONE(bg_rest_call_send(&call, error));
    status = swap->next ? BERGY_OK : read_metadata(&call, swap->name, false, result, error);
done:
    if (status != BERGY_OK && call.may_have_acted) {
        status = bg_error_restate(error, BERGY_COMMIT_UNKNOWN);
    } else if (status == BERGY_NO_SUCH_TABLE && swap->next && creates_any(swap)) {
        bg_error_add_context(error, "this catalog cannot create a table in a commit to several");
        status = bg_error_restate(error, BERGY_UNSUPPORTED);
    }
    return bg_rest_call_end(&call, status);
}

const bg_table_service *bg_rest_table_service(void) {
    static const bg_table_service service = {load,
                                             create,
                                             register_table,
                                             purge,
                                             commit,
                                             bg_rest_load_view,
                                             bg_rest_create_view,
                                             bg_rest_register_view};
    return &service;
}
