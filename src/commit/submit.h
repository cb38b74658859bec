/* One attempt of the commit loop at a catalog that keeps the metadata itself. */
#ifndef BG_COMMIT_SUBMIT_H
#define BG_COMMIT_SUBMIT_H

#include "catalog/service.h"

/* Sends the swaps once, and tells the outcome by the tables as they are afterwards, where the reply does not.
 * A failure that a newer base may mend is BERGY_COMMIT_CONFLICT or BERGY_TABLE_EXISTS. `newest` has a NULL
 * for each swap, and gets versions that hold the changes; free those after a failure too. */
bergy_status bg_commit_submit(bg_session *session, const bg_pointer_swap *swaps, bergy_metadata **newest,
                              bergy_error *error);

#endif
