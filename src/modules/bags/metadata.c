#include "modules/bags/metadata.h"

#include "core/path.h"
#include "formats/text/data_file.h"
#include "formats/text/yaml.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Early versions list a file with its folder, and users may have decompressed it since. */
static bool is_beside(const char *metadata, const char *listed) {
    static const char *const endings[] = {"", ".zstd"};
    rp_span folder = rp_span_between(metadata, rp_base_name(metadata)),
            name = rp_span_of(rp_base_name(listed));
    if (rp_spells(rp_span_between(rp_span_end(rp_stem(listed)), rp_span_end(name)), ".zstd"))
        name = rp_stem(listed);
    for (int i = 0; i < RP_COUNT(endings); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%.*s%s", RP_SPAN(folder), RP_SPAN(name), endings[i]);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

void rp_check_bag_metadata(const char *path, rp_catalogue *catalogue) {
    char *text;
    rp_document document = {0};
    rp_error error;
    if (rp_read_text_file(path, &text, &error) != RP_OK ||
        rp_document_parse_yaml(&document, text, RP_YAML_CALIBRATION, &error) != RP_OK) {
        rp_log_write(catalogue->log, RP_WARNING,
                     "%s is passed over, so a missing file would not be noticed: %s", path, error.message);
        document.root = NULL;
    }
    const rp_node *list =
        rp_node_find(rp_node_find(document.root, "rosbag2bagfileinformation"), "relativefilepaths");
    catalogue->path = path;
    for (const rp_node *file = list ? list->first : NULL; file; file = file->next)
        if (!is_beside(path, file->text))
            rp_name_damage(catalogue, "its file %.300s is missing, and the messages in it are lost",
                           file->text);
    rp_document_free(&document);
    free(text);
}
