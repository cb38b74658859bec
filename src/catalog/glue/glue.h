/* The catalog in AWS Glue. */
#ifndef BG_CATALOG_GLUE_GLUE_H
#define BG_CATALOG_GLUE_GLUE_H

#include "catalog/catalog.h"

/* Gives the catalog its kind. It connects on first use. */
bergy_status bg_glue_catalog_open(bergy_catalog *catalog, bergy_error *error);

#endif
