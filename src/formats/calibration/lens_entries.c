#include "formats/calibration/lens_entries.h"

#include "core/image.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_ENTRY = 3 };

static void copy_label(char label[8], const char *text) {
    snprintf(label, 8, "%.7s", strcmp(text, "l") == 0 ? "left" : strcmp(text, "r") == 0 ? "right" : text);
}

/* Whether the key is one of `names` with a label or none: K, K1, K_left, mtxL, leftCameraMatrix. Gives the
 * name's rank, or -1. */
static int split_key(const char *key, const char *names, char label[8]) {
    rp_folded_key folded = rp_fold_key(key);
    char *text = folded.text;
    size_t length = strlen(text), prefix = strncmp(text, "left", 4) == 0    ? 4
                                           : strncmp(text, "right", 5) == 0 ? 5
                                                                            : 0;
    if (prefix) {
        copy_label(label, prefix == 4 ? "left" : "right");
        return rp_choice_index(names, text + prefix);
    }
    for (size_t suffix = 0; suffix < length && suffix <= 5; suffix++) {
        char *end = text + length - suffix;
        if (end[strspn(end, "0123456789")] && rp_choice_index("l|r|left|right", end) < 0)
            continue;
        rp_folded_key base = folded;
        base.text[length - suffix] = '\0';
        int rank = rp_choice_index(names, base.text);
        if (rank >= 0) {
            copy_label(label, end);
            return rank;
        }
    }
    return -1;
}

/* Files mix the two spellings, as in K_left with R1. */
static bool same_label(const char *a, const char *b) {
    if (rp_choice_index("left|right", a) >= 0 &&
        rp_choice_index("left|right", a) == rp_choice_index("1|2", b))
        return true;
    return strcmp(a, b) == 0;
}

static const rp_node *find_labelled(const rp_node *mapping, const char *names, const char *label,
                                    bool array) {
    const rp_node *best = NULL;
    int best_rank = 0;
    for (const rp_node *child = mapping->first; child; child = child->next) {
        char found[8];
        int rank = split_key(child->key, names, found);
        if (rank >= 0 && same_label(label, found) && (!array || rp_node_is_array(child)) &&
            (!best || rank < best_rank)) {
            best = child;
            best_rank = rank;
        }
    }
    return best;
}

const rp_node *rp_lens_entry_array(const rp_lens_entry *entry, const char *names) {
    return find_labelled(entry->mapping, names, entry->label, true);
}

const rp_node *rp_lens_entry_value(const rp_lens_entry *entry, const char *names) {
    const rp_node *found = find_labelled(entry->mapping, names, entry->label, false);
    found = found ? found : rp_node_find(entry->mapping, names);
    return found ? found : rp_node_find(entry->root, names);
}

static int add_entry(rp_lens_entries *entries, const rp_lens_entry *entry, const rp_node *matrix,
                     rp_error *error) {
    for (int i = 0; i < entries->count; i++)
        if (entries->items[i].mapping == entry->mapping && strcmp(entries->items[i].label, entry->label) == 0)
            return rp_fail_node(error, matrix, "this camera already has a camera matrix; keep only one");
    if (entries->count == RP_MAX_CAMERAS)
        return rp_fail_node(error, matrix, "over the limit of %d cameras; split the file", RP_MAX_CAMERAS);
    rp_lens_entry *grown = realloc(entries->items, (entries->count + 1) * sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    entries->items = grown;
    grown[entries->count++] = *entry;
    return RP_OK;
}

static bool holds_mappings(const rp_node *node) {
    return node->kind == RP_NODE_MAPPING || (node->first && node->first->kind == RP_NODE_MAPPING);
}

static int collect(const rp_node *root, const rp_node *node, const char *outer_name, int depth,
                   rp_lens_entries *entries, rp_error *error) {
    const rp_node *stated = rp_node_find(node, "cameraname|name");
    char unused[8];
    /* Only Anipose and Caliscope mean the camera's by a plain `matrix`. Anipose's keys just count. */
    bool is_anipose = rp_node_find(node, "distortions");
    /* A section such as `intrinsics:` belongs to the camera around it. */
    bool keyed =
        *node->key && split_key(node->key, RP_CAMERA_MATRIX_KEYS, unused) < 0 && !(is_anipose && stated);
    rp_lens_entry entry = {.name = keyed    ? node->key
                                   : stated ? stated->text
                                            : outer_name,
                           .mapping = node,
                           .root = root};
    for (const rp_node *child = node->first; child; child = child->next) {
        if (split_key(child->key, RP_CAMERA_MATRIX_KEYS, entry.label) >= 0 && rp_node_is_array(child) &&
            (is_anipose || split_key(child->key, "matrix", unused) < 0))
            RP_TRY(add_entry(entries, &entry, child, error));
        else if (depth < DEEPEST_ENTRY && holds_mappings(child) && strcmp(child->key, "<<") != 0)
            RP_TRY(collect(root, child, node->kind == RP_NODE_LIST ? "" : entry.name, depth + 1, entries,
                           error));
    }
    return RP_OK;
}

static const char *name_of(const rp_lens_entry *entry) {
    return *entry->label ? entry->label : entry->name;
}

int rp_lens_entries_find(const rp_node *root, rp_lens_entries *entries, rp_error *error) {
    if (root)
        RP_TRY(collect(root, root, "", 0, entries, error));
    if (!entries->count)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "there is no camera matrix; give a file from OpenCV, ROS or Kalibr, with a key such as "
            "camera_matrix, K, M1 or intrinsics");
    rp_lens_entry *pair = entries->items;
    if (entries->count == 2 &&
        strverscmp(rp_fold_key(name_of(pair)).text, rp_fold_key(name_of(pair + 1)).text) > 0 &&
        (*pair->label || rp_choice_index("right|cam1", pair->name) >= 0)) {
        rp_lens_entry second = pair[0];
        pair[0] = pair[1];
        pair[1] = second;
    }
    return RP_OK;
}

/* ROS names a camera with a path, such as narrow_stereo/left. */
static bool is_named(const rp_lens_entry *entry, const char *name) {
    const char *own = name_of(entry), *slash = strrchr(own, '/');
    const rp_node *matrix = rp_lens_entry_array(entry, RP_CAMERA_MATRIX_KEYS);
    const rp_node *stated = *entry->label ? NULL : rp_node_find(entry->mapping, "cameraname|name");
    return strcasecmp(own, name) == 0 || (slash && strcasecmp(slash + 1, name) == 0) ||
           (stated && strcasecmp(stated->text, name) == 0) ||
           (*entry->label && matrix && strcasecmp(matrix->key, name) == 0);
}

/* The other names of M1 and M2, and of their like. */
static int position_in_pair(const rp_lens_entries *entries, const char *name) {
    const rp_lens_entry *pair = entries->items;
    if (entries->count != 2)
        return -1;
    bool has_sides = strcmp(name_of(pair), "left") == 0 && strcmp(name_of(pair + 1), "right") == 0;
    if (!has_sides && (!*pair[0].label || !*pair[1].label))
        return -1;
    int index = rp_choice_index(
        strcmp(name_of(pair), "left") == 0 ? "left|right|cam0|cam1|1|2" : "left|right|cam0|cam1", name);
    return index < 0 ? -1 : index % 2;
}

/* What follows a word that only says that it is a camera: the 2 of image_02, and the A of trial1-camA. */
static const char *distinct_part(const char *name) {
    static const char *const words[] = {"cameras", "camera", "cam", "image", "port"};
    const char *part = name;
    for (const char *at = name; *at; at++) {
        for (int i = 0; (at == name || strchr("-_. ", at[-1])) && i < RP_COUNT(words); i++) {
            if (strncasecmp(at, words[i], strlen(words[i])) == 0) {
                part = at + strlen(words[i]);
                break;
            }
        }
    }
    part += strspn(part, "-_. ");
    while (*part == '0' && rp_is_digit(part[1]))
        part++;
    return part;
}

/* The one entry that a name means without spelling it out; -1 if there is none. */
static int find_by_other_name(const rp_lens_entries *entries, const char *name) {
    int found = position_in_pair(entries, name), matches = 0;
    if (found >= 0 || (entries->count == 2 && *entries->items->label))
        return found;
    const char *part = distinct_part(name);
    for (int i = 0; *part && i < entries->count; i++) {
        if (strcasecmp(distinct_part(name_of(&entries->items[i])), part) == 0) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : -1;
}

int rp_lens_entries_choose(const rp_lens_entries *entries, const rp_lens_request *request, int *index,
                           rp_error *error) {
    *index = 0;
    if (entries->count == 1 && !request->entry)
        return RP_OK;
    const char *name = request->entry ? request->entry : request->camera ? request->camera : "";
    int matches = 0;
    for (int i = 0; i < entries->count; i++) {
        if (is_named(&entries->items[i], name)) {
            *index = i;
            matches++;
        }
    }
    if (matches > 1)
        return rp_fail(error, RP_ERROR_INVALID, "%d entries are named '%s'; rename all but one", matches,
                       name);
    /* The name that a lone camera gets says nothing of its side. */
    bool is_nameless = request->camera_count == 1 && !request->entry && strcmp(name, "cam0") == 0;
    if (!matches)
        *index = is_nameless ? -1 : find_by_other_name(entries, name);
    if (*index >= 0)
        return RP_OK;
    rp_error_set(error, "no entry is named '%s'; ", name);
    if (!*name_of(entries->items)) {
        rp_error_append(error, entries->count == 1 ? "the file holds one camera, so leave out entry="
                                                   : "give each camera in the file a camera_name");
        return RP_ERROR_INVALID;
    }
    rp_error_append(error, "choose with entry=NAME, or entry@CAM=NAME for one camera, from: ");
    for (int i = 0; i < entries->count; i++)
        rp_error_append(error, "%s%s", i ? ", " : "", name_of(&entries->items[i]));
    return RP_ERROR_INVALID;
}

bool rp_lens_entries_name_another(const rp_lens_entries *entries, int index, const char *name) {
    for (int i = 0; i < entries->count; i++)
        if (is_named(&entries->items[i], name))
            return i != index;
    int other = find_by_other_name(entries, name);
    return other >= 0 && other != index;
}
