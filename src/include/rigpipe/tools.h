/* The command's other tasks. Each gives a text, which the context owns. It is valid until the next of these
 * calls. */
#ifndef RIGPIPE_TOOLS_H
#define RIGPIPE_TOOLS_H

#include <rigpipe/context.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { RP_PROBE_JSON = 1 };

/* Reads every frame, or 10 sets of live input, and describes cameras and sets. RP_ERROR_INCOMPLETE, with a
 * text, if frames failed, or under "strict" if sets are incomplete. */
RP_API int rp_probe(rp_context *context, const char *const *inputs, int input_count, int flags,
                    const char **text);
/* The cameras, with their formats and controls; the GPUs, or why there are none, and the CPU. With the option
 * network it also looks for GenICam cameras, by a broadcast. */
RP_API int rp_devices(rp_context *context, const char **text);
/* Times the named workloads, or all, beside the hardware's limits. The text is a table. */
RP_API int rp_bench(rp_context *context, const char *const *workloads, int workload_count, const char **text);

/* ---- Making calibration files. The text has a line for each camera. RP_ERROR_INCOMPLETE means that some
 * files were written. Another error with an empty text means that none were. ---- */

/* From the options darks, flats, flat-darks, method and output, as `rigpipe calibrate`. */
RP_API int rp_calibrate(rp_context *context, const char **text);
/* With the options board, square, marker, dictionary, lens and output, as `rigpipe calibrate INPUT --board`.
 * A calibration that cannot be trusted is RP_ERROR_INCOMPLETE, and gets only its report. */
RP_API int rp_calibrate_rig(rp_context *context, const char *const *inputs, int input_count,
                            const char **text);
/* With the options reference, model, pipeline and output, as `rigpipe align`. */
RP_API int rp_align(rp_context *context, const char *const *inputs, int input_count, const char **text);

#ifdef __cplusplus
}
#endif

#endif
