/* What a fuzz target gives and gets. libFuzzer or mutations.c supplies the inputs. */
#ifndef RP_FUZZ_HARNESS_H
#define RP_FUZZ_HARNESS_H

#include "core/text.h"

/* Each target defines these two. It runs in an empty folder of its own, and all its seeds must be valid. */
void make_seeds(void);
/* Whether the parser took the input. A terminator follows the `size` bytes. */
bool try_input(const char *bytes, size_t size);

void add_seed(const void *bytes, size_t size);
void add_text_seeds(const char *const *texts, int count);

/* Ends the process unless `holds`. */
#define require(holds, ...) ((holds) ? (void)0 : fail_property(__VA_ARGS__))
RP_PRINTF(1) _Noreturn void fail_property(const char *format, ...);
/* Whether `status` is RP_OK. A refusal must have a message that starts with `path`, which may be "". */
bool is_accepted(int status, const rp_error *error, const char *path);

void write_input(const char *path, const void *bytes, size_t size);
/* Free the result's data. */
rp_text read_whole(const char *path);
void remove_tree(const char *path);

/* For mutations.c. */
extern rp_text seeds[];
extern int seed_count;
extern rp_error last_refusal;
void start_harness(void);
bool run_input(const void *bytes, size_t size);

#endif
