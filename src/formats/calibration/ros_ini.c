#include "formats/calibration/ros_ini.h"

#include <ctype.h>
#include <string.h>

typedef struct ini_reader {
    rp_document *document;
    rp_node *camera, *numbers; /* being filled */
    bool named, in_externals;
    int line;
} ini_reader;

bool rp_is_ros_ini(const char *text) {
    text = rp_skip_comments(text);
    return text[0] == '[' && isalpha((unsigned char)text[1]) && text[strcspn(text, "]:,\n")] == ']';
}

/* A camera is an [image] section and the named one after it. A stereo file holds two. */
static int start_section(ini_reader *reader, const char *name, rp_error *error) {
    reader->numbers = NULL;
    reader->in_externals = strcasecmp(name, "externals") == 0;
    if (reader->in_externals)
        return RP_OK;
    if (!reader->camera || reader->named)
        RP_TRY(rp_document_add(reader->document, reader->document->root, RP_NODE_MAPPING, "", "",
                               reader->line, &reader->camera, error));
    reader->named = strcasecmp(name, "image") != 0;
    rp_node *added;
    return reader->named ? rp_document_add(reader->document, reader->camera, RP_NODE_TEXT, "camera_name",
                                           name, reader->line, &added, error)
                         : RP_OK;
}

static int start_label(ini_reader *reader, const char *label, rp_error *error) {
    const rp_node *earlier = rp_node_find(reader->camera, rp_fold_key(label).text);
    if (earlier)
        return rp_fail_line(error, reader->line, "'%.60s' is already on line %d; keep only one", label,
                            earlier->line);
    if (rp_choice_index("width|height|cameramatrix|distortion|rectification|projection",
                        rp_fold_key(label).text) < 0)
        return rp_fail_line(error, reader->line,
                            "'%.60s' is no label of ROS's INI format; write width, height, camera matrix, "
                            "distortion, rectification or projection, with the numbers below it",
                            label);
    return rp_document_add(reader->document, reader->camera, RP_NODE_LIST, label, "", reader->line,
                           &reader->numbers, error);
}

static int read_line(ini_reader *reader, char *line, rp_error *error) {
    line += strspn(line, " \t");
    if (*line == '[') {
        line[strcspn(line, "]")] = '\0';
        return start_section(reader, line + 1, error);
    }
    line[strcspn(line, "#")] = '\0';
    for (char *end = line + strlen(line); end > line && isblank((unsigned char)end[-1]); end--)
        end[-1] = '\0';
    if (!*line || reader->in_externals)
        return RP_OK;
    if (isalpha((unsigned char)*line) || !reader->numbers)
        return start_label(reader, line, error);
    return rp_document_add_words(reader->document, reader->numbers, line, " \t", error);
}

int rp_document_parse_ros_ini(rp_document *document, char *text, rp_error *error) {
    ini_reader reader = {.document = document};
    RP_TRY(rp_document_add(document, NULL, RP_NODE_LIST, "", "", 1, &document->root, error));
    while (text) {
        reader.line++;
        RP_TRY(read_line(&reader, strsep(&text, "\n"), error));
    }
    return RP_OK;
}
