#include "scan/shipping/table.h"

#include "storage/router.h"

static void pack_layout(bg_buffer *out, bergy_metadata *version, const bg_schema *schema) {
    bergy_metadata *layout;
    if (bg_metadata_draft(version, &layout, NULL) != BERGY_OK) {
        out->failed = true;
        return;
    }
    layout->schema = schema;
    layout->snapshot_count = layout->ref_count = layout->snapshot_log_count = layout->metadata_log_count = 0;
    layout->other_members = NULL;

    bg_buffer json = {0};
    bg_metadata_put_json(&json, layout);
    bg_avro_write_bytes(out, bg_buffer_bytes(&json));
    out->failed |= json.failed;
    bg_buffer_release(&json);
    bergy_metadata_free(layout);
}

void bg_pack_table(bg_buffer *out, const bergy_table *table, bergy_metadata *version,
                   const bg_schema *schema) {
    const bergy_catalog *catalog = table->catalog;
    bg_pack_text(out, table->name);
    bg_pack_properties(out, catalog ? &catalog->given : NULL);
    if (bg_avro_write_presence(out, catalog && catalog->kind->service)) {
        bg_pack_text(out, catalog->name);
    }
    pack_layout(out, version, schema);
}

/* A service may lend credentials for each table. It knows nothing of one that is yet to be committed. */
static bergy_status ask_for_storage(const char *service, const bergy_properties *properties, const char *name,
                                    const bg_storage **storage, bergy_error *error) {
    bergy_catalog *catalog;
    BG_TRY(bergy_catalog_open(service, properties, &catalog, error));
    bergy_table *table = NULL;
    bergy_status status = bergy_catalog_load_table(catalog, name, &table, error);
    if (status == BERGY_OK || status == BERGY_NO_SUCH_TABLE || status == BERGY_NO_SUCH_NAMESPACE) {
        *storage = bg_storage_retain(status == BERGY_OK ? table->storage : catalog->storage);
        status = BERGY_OK;
    }
    bergy_table_free(table);
    bergy_catalog_free(catalog);
    return status;
}

bergy_status bg_unpack_table(bg_unpacker *from, const bergy_properties *overrides, bergy_table **table,
                             bergy_error *error) {
    const char *name = bg_unpack_text(from);
    const bergy_properties packed = bg_unpack_properties(from);
    const char *service = bg_unpack_bool(from) ? bg_unpack_text(from) : NULL;
    const bg_bytes json = bg_avro_read_bytes(&from->in);
    BG_TRY(bg_unpacker_check(from, error));

    bergy_properties properties = {0};
    BG_TRY_ALLOC(bg_properties_set_all(&properties, from->arena, &packed) &&
                     bg_properties_set_all(&properties, from->arena, overrides),
                 error);
    bg_served_table served;
    BG_TRY(bg_metadata_parse(json, name, &served.metadata, error));
    const bergy_status status = service ? ask_for_storage(service, &properties, name, &served.storage, error)
                                        : bg_storage_create(&properties, NULL, &served.storage, error);
    if (status != BERGY_OK) {
        bergy_metadata_free(served.metadata);
        return status;
    }
    return bg_table_adopt(NULL, name, &served, table, error);
}
