/* Google's tokens: one that is given, or else those of a file of credentials, or of the metadata server. */
#ifndef BG_STORAGE_GCS_CREDENTIALS_H
#define BG_STORAGE_GCS_CREDENTIALS_H

#include "storage/credentials.h"

#define BG_GCS_TOKEN "gcs.oauth2.token"
#define BG_GCS_EMULATOR_VARIABLE "STORAGE_EMULATOR_HOST"

/* Gives no token where access is anonymous. */
bergy_status bg_gcs_find_token(const bergy_properties *properties, const bg_http_settings *settings,
                               bg_arena *arena, bg_credentials *credentials, bergy_error *error);

#endif
