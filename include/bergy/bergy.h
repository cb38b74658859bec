/* Bergy: Apache Iceberg in C. This header includes all the others.
 *
 * What holds for every function:
 * - One that can fail returns a bergy_status and fills the caller's bergy_error, which may be NULL.
 * - A returned pointer is borrowed from the handle it came from. An out-parameter is yours to free.
 *   Freeing NULL is safe, and handles may be freed in any order.
 * - A struct that starts with `size` can grow: start from BERGY_INIT(type), whose zeros are the defaults.
 *   A NULL options pointer means the defaults.
 * - An ArrowArrayStream passed in is consumed and released, on failure too.
 * - Text is UTF-8. Handles may be shared between threads, except transactions, audits, streams and
 *   properties that are being changed. */
#ifndef BERGY_H
#define BERGY_H

#include <bergy/alter.h>
#include <bergy/arrow.h>
#include <bergy/audit.h>
#include <bergy/catalog.h>
#include <bergy/change.h>
#include <bergy/check.h>
#include <bergy/cleanup.h>
#include <bergy/compact.h>
#include <bergy/error.h>
#include <bergy/filter.h>
#include <bergy/health.h>
#include <bergy/io.h>
#include <bergy/maintain.h>
#include <bergy/manifest.h>
#include <bergy/metadata.h>
#include <bergy/refs.h>
#include <bergy/runtime.h>
#include <bergy/scan.h>
#include <bergy/storage.h>
#include <bergy/strings.h>
#include <bergy/table.h>
#include <bergy/task.h>
#include <bergy/text.h>
#include <bergy/transaction.h>
#include <bergy/transform.h>
#include <bergy/view.h>

#endif
