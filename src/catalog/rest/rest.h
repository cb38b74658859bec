/* The catalog behind Iceberg's REST protocol. */
#ifndef BG_CATALOG_REST_REST_H
#define BG_CATALOG_REST_REST_H

#include "catalog/catalog.h"

/* Gives the catalog its kind, and merges the server's configuration into its properties. */
bergy_status bg_rest_catalog_open(bergy_catalog *catalog, bergy_error *error);

#endif
