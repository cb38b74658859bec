/* A table of six rows, whose commits a test can get in the way of. */
#ifndef BG_SUPPORT_SMALL_TABLE_H
#define BG_SUPPORT_SMALL_TABLE_H

#include "support/test.h"

#include "catalog/table.h"

#include <bergy/bergy.h>

#define NAME "db.t"
#define ALL_ROWS "1,eu,a 2,us,b 3,eu,c 4,eu,d 5,us,e 6,eu,f "

typedef bergy_status (*deed)(bergy_table *table);

extern struct small_table {
    const char *folder;
    bergy_catalog *catalog;
    bergy_table *table;
    bg_catalog_kind kind; /* the catalog's */
    const bg_catalog_kind *real;
    deed rival; /* runs before the next swap */
    const char *csv[3];
} the;

/* Two commits, each with a file in the partitions eu and us. It freezes the clock. */
void make_table(const char *version, const char *mode);
void close_table(void);

/* Numbers 0 and 1 are the table's rows, and 2 is "1,us,x 7,us,y ", which the two deeds write. */
bergy_status write_csv(bergy_table *table, size_t number, bergy_write_options options);
bergy_status append(bergy_table *table);
bergy_status overwrite_partitions(bergy_table *table);

/* Each row ends in a space. */
void assert_rows(const char *expected);

#endif
