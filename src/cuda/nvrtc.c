#include "cuda/nvrtc.h"

#include "core/text.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13 };

static void *open_library(const char *folder, const char *name) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", name);
    return length < (int)sizeof path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
}

/* An empty folder means the loader's own search. */
static void *open_in(const char *folder, const char *below, int major, char found[PATH_MAX]) {
    char name[32];
    snprintf(name, sizeof name, "libnvrtc.so.%d", major);
    if (!folder || snprintf(found, PATH_MAX, "%s%s", folder, below) >= PATH_MAX)
        return NULL;
    return open_library(found, name);
}

/* `pattern` may hold wildcards, and `folder` is taken as it is. */
static void *open_in_any(const char *folder, const char *pattern, int major, char found[PATH_MAX]) {
    rp_text whole = {0};
    for (; *folder; folder++)
        rp_text_print(&whole, "%s%c", strchr("*?[{\\", *folder) ? "\\" : "", *folder);
    rp_text_print(&whole, "%s", pattern);
    void *library = NULL;
    glob_t folders;
    if (!whole.failed && glob(whole.data, GLOB_BRACE, NULL, &folders) == 0) {
        for (size_t i = 0; !library && i < folders.gl_pathc; i++)
            library = open_in(folders.gl_pathv[i], "", major, found);
        globfree(&folders);
    }
    free(whole.data);
    return library;
}

static void *open_in_toolkits(int major, char found[PATH_MAX]) {
    void *library = open_in(getenv("CUDA_HOME"), "/lib64", major, found);
    return library ? library : open_in_any("", "/usr/local/cuda*/lib64", major, found);
}

static void *open_beside(const char *file, const char *pattern, int major, char found[PATH_MAX]) {
    char folder[PATH_MAX];
    if (!realpath(file, folder))
        return NULL;
    *strrchr(folder, '/') = '\0';
    return open_in_any(folder, pattern, major, found);
}

/* Where tests/setup.sh puts it, and where pip does, as seen from the command and from the Python module. */
static void *open_beside_us(int major, char found[PATH_MAX]) {
    static const char in_this_file;
    Dl_info module;
    void *library = open_beside("/proc/self/exe",
                                "/{nvrtc,../nvrtc,../lib/python3*/site-packages/nvidia/*/lib}", major, found);
    if (!library && dladdr(&in_this_file, &module))
        library = open_beside(module.dli_fname, "/../nvidia/*/lib", major, found);
    return library;
}

static void *search(int newest_major, char folder[PATH_MAX]) {
    void *library = NULL;
    int major = newest_major < NEWEST_MAJOR ? newest_major : NEWEST_MAJOR;
    for (; !library && major >= OLDEST_MAJOR; major--) {
        library = open_in("", "", major, folder);
        library = library ? library : open_in_toolkits(major, folder);
        library = library ? library : open_beside_us(major, folder);
    }
    return library;
}

/* `place` is the library or its folder. */
static void *open_chosen(const char *place, char folder[PATH_MAX]) {
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--) {
        void *library = open_in(place, "", major, folder);
        if (library)
            return library;
    }
    const char *slash = strrchr(place, '/');
    snprintf(folder, PATH_MAX, "%.*s", slash ? (int)(slash - place) : 0, place);
    return open_library("", place);
}

int rp_nvrtc_load(int newest_major, rp_nvrtc *nvrtc, rp_error *error) {
    char folder[PATH_MAX];
    const char *chosen = getenv("RIGPIPE_NVRTC");
    chosen = chosen && *chosen ? chosen : NULL;
    void *library = chosen ? open_chosen(chosen, folder) : search(newest_major, folder);
    if (!library && chosen)
        return rp_fail(error, RP_ERROR_DEVICE,
                       "RIGPIPE_NVRTC is '%s', which is neither libnvrtc nor its folder", chosen);
    if (!library && newest_major < OLDEST_MAJOR)
        return rp_fail(error, RP_ERROR_DEVICE,
                       "the driver is for CUDA %d; update it to one for CUDA %d or later", newest_major,
                       OLDEST_MAJOR);
    int major = newest_major < NEWEST_MAJOR ? newest_major : NEWEST_MAJOR;
    if (!library)
        return rp_fail(
            error, RP_ERROR_DEVICE,
            "NVRTC, the kernel compiler (libnvrtc.so.12%s), was not found; `pip install '%s<%d'` in "
            "rigpipe's environment, or install CUDA Toolkit %d, or set RIGPIPE_NVRTC to the "
            "library's folder",
            major > OLDEST_MAJOR ? " or .13" : "", rp_nvrtc_package(major), major + 1, major);
#define LOAD(type, name, parameters)                                                                         \
    if (!(*(void **)&nvrtc->name = dlsym(library, #name)))                                                   \
        return rp_fail(error, RP_ERROR_DEVICE, "this NVRTC lacks " #name "; use version 12 or 13");
    RP_NVRTC_CALLS(LOAD)
    if (nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor) != 0)
        return rp_fail(error, RP_ERROR_DEVICE, "nvrtcVersion failed; reinstall NVRTC");

    /* NVRTC asks for its companion by name alone, which fails outside the loader's path unless it is loaded.
     */
    char builtins[64];
    snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", nvrtc->major, nvrtc->minor);
    open_library(folder, builtins);
    return RP_OK;
}

bool rp_find_in_toolkit(const rp_nvrtc *nvrtc, const char *name, char path[PATH_MAX]) {
    Dl_info library;
    char beside[PATH_MAX] = "";
    if (dladdr(*(void *const *)&nvrtc->nvrtcVersion, &library) && realpath(library.dli_fname, beside))
        *strrchr(beside, '/') = '\0';
    const char *const places[][2] = {
        {beside, ""}, {getenv("CUDA_HOME"), "/lib64"}, {"/usr/local/cuda", "/lib64"}};
    for (int i = 0; i < RP_COUNT(places); i++) {
        if (!places[i][0] || !*places[i][0])
            continue;
        char tried[PATH_MAX];
        if (snprintf(tried, sizeof tried, "%s%s/%s", places[i][0], places[i][1], name) < PATH_MAX &&
            access(tried, R_OK) == 0) {
            memcpy(path, tried, strlen(tried) + 1);
            return true;
        }
    }
    return false;
}
