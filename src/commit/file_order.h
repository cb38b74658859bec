/* Lists of files in the order of their paths, so that manifest entries can be looked up in them. */
#ifndef BG_FILE_ORDER_H
#define BG_FILE_ORDER_H

#include "spec/data_file.h"

void bg_files_sort(bg_file_list files);

/* The place of the first file that has the path, or else the count. */
size_t bg_files_find_path(bg_file_list files, const char *path);
/* The same for an entry. One path may have several: vectors at other offsets, or a file adopted twice. */
size_t bg_files_find_entry(bg_file_list files, const bergy_file *entry);

#endif
