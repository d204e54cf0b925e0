/* Files without a name, which vanish with the process. */
#ifndef RP_CORE_TEMPORARY_H
#define RP_CORE_TEMPORARY_H

#include "core/error.h"

/* TMPDIR, or else /var/tmp, as /tmp is often memory. */
const char *rp_temporary_folder(void);
/* For reading and writing. Makes the folder if need be. */
int rp_open_unnamed_file(const char *folder, int *descriptor, rp_error *error);

#endif
