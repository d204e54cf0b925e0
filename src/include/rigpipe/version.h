/* Which release this is, and which revision of the C API. */
#ifndef RIGPIPE_VERSION_H
#define RIGPIPE_VERSION_H

#ifdef __cplusplus
extern "C" {
#endif

#define RP_API __attribute__((visibility("default")))

/* Goes up by one with each addition to these headers. A program that was built at one revision runs with a
 * library of that or any later one.
 *
 * 1: the first release, 1.0.0 */
#define RP_API_REVISION 1

/* Of the library that is loaded: its release, as "1.0.0", and its RP_API_REVISION. */
RP_API const char *rp_version(void);
RP_API int rp_api_revision(void);

#ifdef __cplusplus
}
#endif

#endif
