#include "modules/bags/sqlite_file.h"

#include "core/text.h"
#include "formats/image/rows.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

#define VFS_NAME "rigpipe-descriptor"

typedef struct borrowed_file {
    sqlite3_file base;
    int descriptor;
} borrowed_file;

static int close_file(sqlite3_file *file) {
    (void)file;
    return SQLITE_OK;
}

static int read_file(sqlite3_file *file, void *to, int size, sqlite3_int64 at) {
    rp_error unused;
    int status = rp_read_exactly(((borrowed_file *)file)->descriptor, at, to, size, &unused);
    return status == RP_OK ? SQLITE_OK : status == RP_ERROR_DATA ? SQLITE_CORRUPT : SQLITE_IOERR_READ;
}

static int find_size(sqlite3_file *file, sqlite3_int64 *size) {
    struct stat facts;
    if (fstat(((borrowed_file *)file)->descriptor, &facts) != 0)
        return SQLITE_IOERR_FSTAT;
    *size = facts.st_size;
    return SQLITE_OK;
}

static int lock_file(sqlite3_file *file, int level) {
    (void)file, (void)level;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *file, int operation, void *argument) {
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

/* With this SQLite neither locks, writes nor looks for a journal. */
static int describe_device(sqlite3_file *file) {
    (void)file;
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted) {
    (void)vfs;
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = close_file,
                                               .xRead = read_file,
                                               .xFileSize = find_size,
                                               .xLock = lock_file,
                                               .xUnlock = lock_file,
                                               .xFileControl = control_file,
                                               .xDeviceCharacteristics = describe_device};
    int64_t descriptor;
    file->pMethods = NULL;
    if (!(flags & SQLITE_OPEN_MAIN_DB) || !rp_parse_integer(name, &descriptor))
        return SQLITE_CANTOPEN;
    *(borrowed_file *)file = (borrowed_file){{&methods}, (int)descriptor};
    if (granted)
        *granted = SQLITE_OPEN_READONLY;
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs, const char *name, int size, char *full) {
    (void)vfs;
    snprintf(full, size, "%s", name);
    return SQLITE_OK;
}

static void register_vfs(void) {
    static sqlite3_vfs vfs;
    const sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
    if (!usual)
        return;
    vfs = *usual;
    vfs.zName = VFS_NAME;
    vfs.szOsFile = sizeof(borrowed_file);
    vfs.xOpen = open_file;
    vfs.xFullPathname = keep_name;
    sqlite3_vfs_register(&vfs, 0);
}

int rp_sqlite_open_descriptor(int descriptor, sqlite3 **database) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    char name[16];
    snprintf(name, sizeof name, "%d", descriptor);
    return sqlite3_open_v2(name, database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, VFS_NAME);
}
