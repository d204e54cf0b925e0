/* The file of --config, and the options' values in it. */
#include "formats/text/config.h"
#include "core/options.h"
#include "text_files.h"

void make_seeds(void) {
#ifdef RP_HAVE_YAML
    static const char *const texts[] = {
        "inputs: [shots, 'a=b']\nbayer: rggb\nbits: {left: 12, ir: 14}  # each\nno_fuse: yes\n",
        "output: {cam}_{frame}.tif\npipeline:\n  - dark {cam}.tif\n  - demosaic\ndepth: f32\n",
        "pipeline: |\n  expr \"v # 2\"\n  gain 2\nsize:640x480\npixel-format: u16le\nstride: 1920\n",
        "%YAML 1.2\n---\nhold: &slow [a]\ncontrol:\n\t- gain: 3\ntolerance: 5ms\nfps: 29.97\ninputs: *slow",
        "{\"white\": 4000, \"shift\": [\"a=4\", 2], \"match\": \"time\", \"frames\": 3, \"strict\": true}",
        "bits: &b {a: 10}\nshift: {<<: *b, c: 2}\nthreads: 4\nquality: 90\nmemory: 100\nformat: png\n",
    };
    add_text_seeds(texts, RP_COUNT(texts));
#endif
}

typedef struct settings {
    rp_options options;
    rp_text *calls;
} settings;

static int set_option(void *user, const char *key, const char *value, rp_error *error) {
    settings *read = user;
    rp_text_print(read->calls, "%s=%s\n", key, value);
    return rp_options_set(&read->options, key, value, error);
}

static int read_config(const char *path, rp_text *result, rp_error *error) {
    settings read = {.options.reading_file = true, .calls = result};
    int status = rp_config_read(path, set_option, &read, error);
    rp_options_free(&read.options);
    return status;
}

bool try_input(const char *bytes, size_t size) {
    return try_text_file(read_config, bytes, size);
}
