#include "snapshot.h"

#include <stdlib.h>

int64_t summary_count(const bergy_snapshot_info *snapshot, const char *key) {
    const char *text = bergy_properties_get(snapshot->summary, key);
    return text ? strtoll(text, NULL, 10) : -1;
}

void json_snapshot(const bergy_metadata *metadata, const char *key, const bergy_snapshot_info *snapshot) {
    json_open(key, '{');
    json_integer("snapshot_id", snapshot->snapshot_id);
    if (snapshot->has_parent) {
        json_integer("parent_snapshot_id", snapshot->parent_snapshot_id);
    } else {
        json_text("parent_snapshot_id", NULL);
    }
    json_integer("sequence_number", snapshot->sequence_number);
    json_integer("timestamp_ms", snapshot->timestamp_ms);
    json_text("operation", snapshot->operation);
    json_properties("summary", snapshot->summary);

    json_open("refs", '[');
    bergy_ref_info ref = BERGY_INIT(bergy_ref_info);
    for (size_t i = 0; bergy_metadata_ref_at(metadata, i, &ref); i++) {
        if (ref.snapshot_id == snapshot->snapshot_id) {
            json_text(NULL, ref.name);
        }
    }
    json_close(']');
    json_close('}');
}
