/* Replies in memory, which stand in for the network. No socket is opened. */
#ifndef BG_FUZZ_HARNESS_SERVERS_H
#define BG_FUZZ_HARNESS_SERVERS_H

#include "base/bytes.h"

/* Each request gets the next part of these, whatever its address, and fails once there is none.
 * An HTTP reply is lines of headers, an empty line and a body. */
void fuzz_put_replies(bg_bytes replies);

void fuzz_forget_replies(void);

#endif
