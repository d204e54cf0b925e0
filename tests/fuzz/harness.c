#include "harness.h"

#include "core/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SEEDS = 128 };

rp_text seeds[MAX_SEEDS];
int seed_count;
rp_error last_refusal;
static char scratch[PATH_MAX];
static rp_text current;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch(void) {
    remove_tree(scratch);
}

void fail_property(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs(current.data ? "\nThe input, for bash's printf: " : "", stderr);
    for (size_t i = 0; current.data && i < current.length; i++) {
        unsigned char byte = current.data[i];
        fprintf(stderr, byte < ' ' || byte > '~' || strchr("\\%'", byte) ? "\\x%02x" : "%c", byte);
    }
    fputc('\n', stderr);
    remove_scratch();
    abort();
}

bool is_accepted(int status, const rp_error *error, const char *path) {
    require(status <= RP_OK && status != RP_ERROR_MEMORY, "status %d: %s", status, error->message);
    require(status == RP_OK ||
                (strlen(error->message) > strlen(path) && strncmp(error->message, path, strlen(path)) == 0),
            "the refusal does not name '%s': %s", path, error->message);
    if (status != RP_OK)
        rp_error_set(&last_refusal, "%s", error->message);
    return status == RP_OK;
}

void add_seed(const void *bytes, size_t size) {
    require(seed_count < MAX_SEEDS, "too many seeds");
    rp_text_add(&seeds[seed_count++], bytes, size);
}

void add_text_seeds(const char *const *texts, int count) {
    for (int i = 0; i < count; i++)
        add_seed(texts[i], strlen(texts[i]));
}

void write_input(const char *path, const void *bytes, size_t size) {
    /* Emptying a file and writing it again would make ext4 go to the disk each time. */
    int descriptor = open(path, O_WRONLY | O_CREAT, 0666);
    rp_error error;
    require(descriptor >= 0 && rp_write_all(descriptor, path, bytes, size, &error) == RP_OK &&
                ftruncate(descriptor, size) == 0 && close(descriptor) == 0,
            "cannot write %s", path);
}

rp_text read_whole(const char *path) {
    FILE *stream = fopen(path, "rb");
    require(stream, "cannot read %s", path);
    rp_text content = {0};
    char block[4096];
    for (size_t got = sizeof block; got == sizeof block;) {
        got = fread(block, 1, sizeof block, stream);
        rp_text_add(&content, block, got);
    }
    fclose(stream);
    return content;
}

void start_harness(void) {
    const char *parent = getenv("TMPDIR"), *usual = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    snprintf(scratch, sizeof scratch, "%s/rigpipe-fuzz-XXXXXX", parent && *parent == '/' ? parent : usual);
    require(mkdtemp(scratch) && chdir(scratch) == 0, "cannot make %s", scratch);
    atexit(remove_scratch);
    make_seeds();
}

bool run_input(const void *bytes, size_t size) {
    /* No room to spare, so that AddressSanitizer sees a read past the terminator. */
    current = (rp_text){.data = calloc(size + 1, 1), .length = size};
    require(current.data, "out of memory");
    bool accepted = try_input(memcpy(current.data, bytes, size), size);
    free(current.data);
    current = (rp_text){0};
    return accepted;
}

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The seeds go to the folder that FUZZ_CORPUS names. */
int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    start_harness();
    const char *corpus = getenv("FUZZ_CORPUS");
    for (int i = 0; corpus && i < seed_count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/seed-%d", corpus, i);
        write_input(path, seeds[i].data, seeds[i].length);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    run_input(bytes, size);
    return 0;
}
