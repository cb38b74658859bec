/* maintain.h */
#include "native.h"

PyObject *report_to_dict(const bergy_maintenance_report *report) {
    return Py_BuildValue("{sLsLsLsLsLsLsLsLsLsLsLsL}", COUNTER(*report, data_files_removed),
                         COUNTER(*report, data_files_added), COUNTER(*report, delete_files_removed),
                         COUNTER(*report, delete_files_added), COUNTER(*report, manifests_removed),
                         COUNTER(*report, manifests_added), COUNTER(*report, other_files_removed),
                         COUNTER(*report, bytes_removed), COUNTER(*report, bytes_added),
                         COUNTER(*report, snapshots_removed), COUNTER(*report, refs_removed),
                         COUNTER(*report, files_failed));
}
