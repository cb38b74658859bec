/* The catalog in a Hive Metastore, version 2.3 or later. */
#ifndef BG_CATALOG_HIVE_HIVE_H
#define BG_CATALOG_HIVE_HIVE_H

#include "catalog/catalog.h"

/* Gives the catalog its kind. It connects on first use. */
bergy_status bg_hive_catalog_open(bergy_catalog *catalog, bergy_error *error);

#endif
