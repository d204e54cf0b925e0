/* For sinks that write a file for each item of each set, into a folder or by a pattern. */
#ifndef RP_SINKS_SET_FILES_H
#define RP_SINKS_SET_FILES_H

#include "sinks/file_review.h"
#include "sinks/set_paths.h"

/* Makes the file, whole or not at all. It replaces one only if the run's mode says so. */
typedef int rp_file_writer(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item,
                           const char *path, rp_error *error);

/* For `write`: finds the path, heeds the run's mode, calls `writer`, counts the outcome and notes the file.
 */
int rp_write_set_file(const rp_sink *sink, const rp_sink_set *set, int item, const char *extension,
                      rp_file_writer *writer, rp_sink_task *task, rp_error *error);

/* Counts a write as done or failed. RP_ERROR_UNSUPPORTED fails this item alone: it is logged, and gives
 * RP_OK. */
int rp_count_write(const rp_sink *sink, const rp_sink_set *set, int item, rp_sink_task *task, int status,
                   const rp_error *error);

#endif
