/* Heavy libraries are linked into modules, which are loaded when a run first needs one and then stay. Each
 * is a folder of src/modules, and has its own copy of whatever it uses of the other folders. */
#ifndef RP_CORE_MODULE_H
#define RP_CORE_MODULE_H

#include "core/error.h"

typedef enum rp_module {
    RP_MODULE_VIDEO,
    RP_MODULE_BAGS,
    RP_MODULE_GENICAM,
    RP_MODULE_GSTREAMER,
    RP_MODULE_RAW
} rp_module;

/* Marks what a module offers to rp_module_find. */
#define RP_MODULE_ENTRY __attribute__((visibility("default")))

/* Gives the address of a module's entry. A module that is missing or does not load is RP_ERROR_UNSUPPORTED,
 * with a message that says what to install. Safe on any thread. */
int rp_module_find(rp_module module, const char *entry, void **address, rp_error *error);

#endif
