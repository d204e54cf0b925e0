#include "core/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
    const char *name, *purpose, *libraries;
} modules[] = {
    [RP_MODULE_VIDEO] = {"video", "videos", "libavformat-dev"},
    [RP_MODULE_BAGS] = {"bags", "ROS bags", "libzstd-dev, liblz4-dev, libbz2-dev and libsqlite3-dev"},
    [RP_MODULE_GENICAM] = {"genicam", "GenICam cameras", "libaravis-dev and libusb-1.0-0-dev"},
    [RP_MODULE_GSTREAMER] = {"gstreamer", "GStreamer pipelines", "libgstreamer-plugins-base1.0-dev"},
    [RP_MODULE_RAW] = {"raw", "DNG and camera raw files", "libraw-dev and libtiff-dev"},
};

/* From the folder of the file that holds this code. They are relative so that an installation can be moved.
 */
static const char *const places[] = {
    "modules",                          /* the build folder */
    "../" RP_LIBRARY_FOLDER "/rigpipe", /* an installed command; a package that pip put into a --target */
    "rigpipe",                          /* the installed library */
    "../../../../" RP_LIBRARY_FOLDER "/rigpipe", /* the package in site-packages */
    "../modules",                                /* a test in the build folder */
    "../../modules",                             /* the package in the build folder */
};

static bool find_own_file(char path[PATH_MAX]) {
    Dl_info info;
    struct link_map *object;
    return dladdr1(places, &info, (void **)&object, RTLD_DL_LINKMAP) &&
           realpath(*object->l_name ? object->l_name : "/proc/self/exe", path);
}

/* The version in the name keeps out another release's module, whose structs may differ. */
static bool is_in(const char *folder, const char *below, rp_module module, char path[PATH_MAX],
                  struct stat *file) {
    return snprintf(path, PATH_MAX, "%s/%s/%s-" RP_VERSION ".so", folder, below, modules[module].name) <
               PATH_MAX &&
           stat(path, file) == 0;
}

static bool locate(rp_module module, char path[PATH_MAX]) {
    struct stat file, own;
    const char *chosen = secure_getenv("RIGPIPE_MODULES");
    if (chosen && *chosen)
        return is_in(chosen, ".", module, path, &file);
    char folder[PATH_MAX];
    if (find_own_file(folder) && stat(folder, &own) == 0) {
        *strrchr(folder, '/') = '\0';
        /* A folder above may be a shared one, such as /tmp, so another user's file is not trusted. */
        for (int i = 0; i < RP_COUNT(places); i++)
            if (is_in(folder, places[i], module, path, &file) && (!file.st_uid || file.st_uid == own.st_uid))
                return true;
    }
    /* For a program that was linked with the static library. */
    return is_in(RP_INSTALLED_LIBRARY_FOLDER, "rigpipe", module, path, &file);
}

int rp_module_find(rp_module module, const char *entry, void **address, rp_error *error) {
    const char *name = modules[module].name, *purpose = modules[module].purpose;
    char path[PATH_MAX];
    if (!locate(module, path))
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "%s need the module '%s', which is not installed; install the package rigpipe-%s, or "
                       "build rigpipe again with %s",
                       purpose, name, name, modules[module].libraries);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    *address = library ? dlsym(library, entry) : NULL;
    if (*address)
        return RP_OK;
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "%s need the module '%s', which does not load: %s; install rigpipe-%s again, or %s",
                   purpose, name, dlerror(), name, modules[module].libraries);
}
