/* Patterns and file names. The first line holds the inputs, between tabs; each other line names a file. */
#include "capture/source.h"
#include "core/path.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_INPUTS = 4, MAX_FILES = 12, MAX_BYTES = 1000 };

void make_seeds(void) {
    static const char *const texts[] = {
        "in\nin/cam0/data/1.pgm\nin/cam1/data/01.pgm\nin/cam1/data/10.PGM\nin/@eaDir/1.pgm",
        ".\nleft01.pgm\nright01.pgm\nleft02.pgm\n._left02.pgm",
        "in\nin/cam0_640x480_12bit_0001.pgm\nin/cam1_640x480_12bit_0001.pgm",
        "IMG_{frame}_{cam}.pgm\nIMG_0001_1.pgm\nIMG_0001_2.pgm\nIMG_x_2.pgm",
        "{cam}/*_{cam}*{frame}.*\na/x_a1.pgm\nb/y_b_1.pgm\nb/z_b2.pgm",
        "{frame}/{cam}.dat\n1/a.dat\n2/a.dat\n2/b.dat",
        "l=a\tr=b/{frame}.pgm\tc.pgm\na/1_5.pgm\na/2_6.pgm\nb/1.pgm\nc.pgm",
        "a\tb\na/1403636579763555584.pgm\na/1403636579813555456.pgm\nb/1403636579763555999.pgm",
    };
    add_text_seeds(texts, RP_COUNT(texts));
    write_input("frame", "P5 1 1 255\n7", 12);
}

/* A name that clashes with an earlier one is left out. */
static void make_file(char *path) {
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    (void)!link("../frame", path);
}

static void check_sets(rp_capture *source) {
    rp_frame_ref *refs = calloc(source->camera_count, sizeof *refs);
    int64_t sets = 0, frames = 0;
    rp_error error;
    require(refs, "out of memory");
    for (; source->ops->next(source, refs, &error) == RP_OK; sets++) {
        int64_t before = frames;
        for (const rp_frame_ref *ref = refs; ref < refs + source->camera_count; ref++) {
            frames += ref->present;
            require(!ref->present || (*ref->key && *ref->name && access(ref->path, F_OK) == 0),
                    "%s has the key '%s' and the name '%s'", ref->path, ref->key, ref->name);
        }
        require(frames > before, "set %ld is empty", (long)sets);
    }
    for (int i = 0; i < source->camera_count; i++)
        frames -= source->cameras[i].frame_count;
    require(sets == source->set_count && frames == 0, "the sets do not hold each frame once");
    free(refs);
}

static void check_as_output(const char *pattern) {
    char *path = rp_path_expand(pattern, &(rp_path_fields){"a", "10", "a10", "12"});
    require(path && rp_path_fits(pattern, path), "%s does not fit its own pattern", path);
    free(path);
}

static bool try_inputs(char *line) {
    const char *inputs[MAX_INPUTS];
    rp_options options = {0};
    rp_capture_request request = {.inputs = inputs, .options = &options, .log = &(rp_log){0}};
    while (line && request.input_count < MAX_INPUTS) {
        inputs[request.input_count] = strsep(&line, "\t");
        check_as_output(inputs[request.input_count++]);
    }
    rp_capture *source;
    rp_error error;
    if (!is_accepted(rp_capture_open(&request, &source, &error), &error, ""))
        return false;
    check_sets(source);
    rp_capture_close(source);
    return true;
}

static bool leaves_this_folder(const char *text) {
    return *text == '/' || strstr(text, "..") || strstr(text, "=/") || strstr(text, "\t/") ||
           strstr(text, "\n/") || strstr(text, "synthetic");
}

bool try_input(const char *bytes, size_t size) {
    if (size >= MAX_BYTES || leaves_this_folder(bytes))
        return false;
    char text[MAX_BYTES], *rest = memcpy(text, bytes, size + 1), *inputs = strsep(&rest, "\n");
    require(mkdir("tree", 0777) == 0 && chdir("tree") == 0, "cannot make a folder");
    for (int files = 0; rest && files < MAX_FILES; files++)
        make_file(strsep(&rest, "\n"));
    bool accepted = try_inputs(inputs);
    require(chdir("..") == 0, "cannot leave the folder");
    remove_tree("tree");
    return accepted;
}
