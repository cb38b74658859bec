/* The AWS command's two files, ~/.aws/config and ~/.aws/credentials. */
#ifndef BG_STORAGE_AWS_PROFILE_H
#define BG_STORAGE_AWS_PROFILE_H

#include "base/properties.h"

/* The settings of a section, such as "profile" "dev" or "services" "local". A nested one is named as in
 * "s3.endpoint_url". The credentials file wins. A section that neither file has gives no settings. */
bergy_status bg_aws_section_read(const char *kind, const char *name, bg_arena *arena,
                                 bergy_properties *settings, bergy_error *error);

#endif
