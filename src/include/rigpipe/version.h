/* Which release this is, and which revision of the C API. */
#ifndef RIGPIPE_VERSION_H
#define RIGPIPE_VERSION_H

#ifdef __cplusplus
extern "C" {
#endif

#define RP_API __attribute__((visibility("default")))

/* Goes up by one with each release that adds to these headers. A library with the same soname has all that
 * they declare if its revision is at least this one.
 *
 * 1: release 1.0.0
 * 2: release 1.1.0 adds RP_TYPE_SIZE, arrays in place of files, frames' descriptions, tensors,
 *    rp_printable and RP_OPTIONS_BENCH */
#define RP_API_REVISION 2

/* The loaded library's release, such as "1.0.0", and its RP_API_REVISION. */
RP_API const char *rp_version(void);
RP_API int rp_api_revision(void);

#ifdef __cplusplus
}
#endif

#endif
