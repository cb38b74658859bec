#include "support/test.h"

#include "spec/metadata_update.h"

#define COLUMNS "{'type':'struct','fields':[{'id':1,'name':'a','required':true,'type':'int'}]}"

static const char version_1[] =
    "{'format-version':1,'location':'/t','last-updated-ms':5,'last-column-id':1,'schema':" COLUMNS ","
    "'partition-spec':[{'name':'a','transform':'identity','source-id':1}],'current-snapshot-id':7,"
    "'snapshots':[{'snapshot-id':7,'timestamp-ms':5,'manifests':['/t/m.avro']}]}";

static const char version_3[] =
    "{'format-version':3,'table-uuid':'u','location':'/t','last-sequence-number':1,'next-row-id':3,"
    "'last-updated-ms':5,"
    "'last-column-id':9,'current-schema-id':0,'schemas':[{'type':'struct','schema-id':0,'fields':["
    "{'id':1,'name':'at','required':false,'type':'timestamptz_ns','initial-default':'1970-01-01T00:00:00."
    "000000001+00:00'},"
    "{'id':2,'name':'place','required':false,'type':'geography(srid:4326, karney)'},"
    "{'id':3,'name':'tags','required':false,'type':{'type':'map','key-id':4,'key':'string','value-id':5,"
    "'value':'decimal(9, 2)','value-required':true},'write-default':{'keys':['k'],'values':['1.50']}}]}],"
    "'default-spec-id':0,'partition-specs':[{'spec-id':0,'fields':[{'name':'z','transform':'zorder','source-"
    "id':1,"
    "'field-id':1000}]}],'last-partition-id':1000,'default-sort-order-id':0,'sort-orders':[{'order-id':0,'"
    "fields':[]}],"
    "'properties':{'k':'v'},'current-snapshot-id':7,'refs':{'main':{'snapshot-id':7,'type':'branch','max-ref-"
    "age-ms':9}},"
    "'snapshots':[{'sequence-number':1,'snapshot-id':7,'timestamp-ms':5,'summary':{'note':'no operation'},"
    "'manifest-list':'/t/"
    "l.avro','schema-id':0,'first-row-id':0}],'snapshot-log':[{'timestamp-ms':5,'snapshot-id':7}],"
    "'metadata-log':[],'from-the-future':{'x':[1,2.50]}}";

static char *with_double_quotes(const char *text) {
    char *json = bg_arena_text(test_arena(), text);
    for (char *quote; (quote = strchr(json, '\''));) {
        *quote = '"';
    }
    return json;
}

static char *replaced(const char *text, const char *old, const char *replacement) {
    const char *at = strstr(text, old);
    assert_non_null(at);
    return bg_arena_format(test_arena(), "%.*s%s%s", (int)(at - text), text, replacement, at + strlen(old));
}

static bergy_status parse(const char *text, bergy_metadata **metadata) {
    return bg_metadata_parse(bg_bytes_of_text(with_double_quotes(text)), "m.json", metadata, &test_error);
}

static void the_legacy_forms_of_version_1_are_read(void **state) {
    (void)state;
    bergy_metadata *table;
    assert_ok(parse(version_1, &table));
    assert_int_equal(table->spec->fields->field_id, 1000);
    assert_int_equal(table->spec->fields->result_type->id, BG_INT);
    assert_int_equal(table->sort_order->field_count, 0);
    assert_string_equal(bg_metadata_head(table, "main")->manifests[0], "/t/m.avro");
    bergy_metadata_free(table);

    assert_ok(parse(replaced(version_1, "'current-snapshot-id':7", "'current-snapshot-id':-1"), &table));
    assert_null(bg_metadata_head(table, "main"));
    bergy_metadata_free(table);
}

static void what_is_read_is_written_again_unknown_members_too(void **state) {
    (void)state;
    bergy_metadata *table;
    char *json;
    assert_ok(parse(version_3, &table));
    assert_int_equal(table->schema->root.type->fields->initial_default->integer, 1);
    assert_fails(bg_partition_spec_check_writable(table->spec, &test_error), BERGY_UNSUPPORTED, "zorder");
    assert_ok(bergy_metadata_to_json(table, &json, &test_error));
    assert_string_equal(json, with_double_quotes(version_3));
    bergy_text_free(json);
    bergy_metadata_free(table);
}

static void broken_metadata_names_its_fault(void **state) {
    (void)state;
    const char *const faults[][3] = {
        {"'current-schema-id':0", "'current-schema-id':4", "current-schema-id"},
        {"'current-snapshot-id':7", "'current-snapshot-id':8", "current-snapshot-id"},
        {"'main':{'snapshot-id':7", "'main':{'snapshot-id':8", "ref main"},
        {"'manifest-list':'/t/l.avro',", "", "'manifest-list' is missing"},
        {"'location':'/t'", "'location':1", "must be a string"},
    };
    bergy_metadata *table;
    for (size_t i = 0; i < BG_COUNT_OF(faults); i++) {
        assert_fails(parse(replaced(version_3, faults[i][0], faults[i][1]), &table), BERGY_CORRUPT,
                     faults[i][2]);
    }
    assert_fails(parse(replaced(version_3, "'format-version':3", "'format-version':4"), &table),
                 BERGY_UNSUPPORTED, "format version 4");
    assert_fails(parse(replaced(version_3, "'string'", "'blob'"), &table), BERGY_UNSUPPORTED,
                 "field tags: unknown type 'blob'");
}

static bergy_status parse_and_free(void *text) {
    bergy_metadata *table = NULL;
    const bergy_status status = bg_metadata_parse(bg_bytes_of_text(text), "m.json", &table, &test_error);
    bergy_metadata_free(table);
    return status;
}

static void parsing_survives_each_failed_allocation(void **state) {
    (void)state;
    test_each_allocation_failure(parse_and_free, with_double_quotes(version_3));
}

static const char *select_type(const char *const *names, size_t count) {
    static const char nested[] = "{'fields':[{'id':1,'name':'a.d','required':true,'type':'int'},"
                                 "{'id':2,'name':'a','required':true,'type':{'type':'struct','fields':[{'id':"
                                 "4,'name':'b','required':true,'type':'long'},"
                                 "{'id':5,'name':'c','required':true,'type':'date'}]}},"
                                 "{'id':3,'name':'m','required':true,'type':{'type':'map','key-id':6,'key':'"
                                 "int','value-id':7,'value':{'type':'struct',"
                                 "'fields':[{'id':8,'name':'x','required':true,'type':'int'},{'id':9,'name':'"
                                 "y','required':true,'type':'uuid'}]}}}]}";
    bg_schema schema;
    const bg_type *selected;
    assert_ok(bg_schema_parse(with_double_quotes(nested), test_arena(), &schema, &test_error));
    assert_ok(bg_schema_select(schema.root.type, &(bg_column_choice){names, count, true, true}, test_arena(),
                               &selected, &test_error));
    bg_buffer text = {0};
    bg_type_append_name(&text, selected);
    return bg_buffer_move_to_arena(&text, test_arena());
}

static void selecting_keeps_only_the_way_to_the_fields(void **state) {
    (void)state;
    assert_string_equal(select_type((const char *[]){"a.d"}, 1), "struct<a.d: int>");
    assert_string_equal(select_type((const char *[]){"m.y", "A.C"}, 2),
                        "struct<m: map<int, struct<y: uuid>>, a: struct<c: date>>");
    assert_string_equal(select_type((const char *[]){"m.key"}, 1),
                        "struct<m: map<int, struct<x: int, y: uuid>>>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_legacy_forms_of_version_1_are_read),
        cmocka_unit_test(what_is_read_is_written_again_unknown_members_too),
        cmocka_unit_test(broken_metadata_names_its_fault),
        cmocka_unit_test(parsing_survives_each_failed_allocation),
        cmocka_unit_test(selecting_keeps_only_the_way_to_the_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
