#include "capture/files/offers.h"

#include "capture/files/pattern.h"
#include "core/path.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_OFFERS = 8, SHOWN_OFFERS = 3 };

typedef struct offer {
    char *pattern;
    size_t files; /* that it reads */
    bool is_one_camera;
} offer;

typedef struct offers {
    const rp_rig *rig;
    const rp_flat_survey *names;
    const rp_file_list *images;
    char *folder;          /* ends in a slash; * stands for what the files' folders do not share */
    const char *extension; /* .* if they differ */
    offer all[MAX_OFFERS];
    int count;
} offers;

static bool all_share_folder(const rp_file_list *images, int depth, rp_span folder) {
    for (size_t i = 0; i < images->count; i++) {
        const char *part = images->at[i].path;
        for (int level = 0; level < depth && strchr(part, '/'); level++)
            part = strchr(part, '/') + 1;
        if (strncmp(part, folder.text, folder.length) != 0)
            return false;
    }
    return true;
}

static offers start_offers(const rp_rig *rig, const rp_flat_survey *names, const rp_file_list *images) {
    offers list = {rig, names, images, .extension = rp_span_end(rp_stem(names->first))};
    rp_text folder = {0};
    int depth = 0;
    for (const char *part = names->first, *slash; (slash = strchr(part, '/')); part = slash + 1) {
        rp_span text = rp_span_between(part, slash + 1);
        if (!all_share_folder(images, depth++, text))
            text = rp_span_of("*/");
        rp_text_add(&folder, text.text, text.length);
    }
    list.folder = rp_text_finish(&folder);
    for (size_t i = 0; i < images->count; i++)
        if (strcasecmp(rp_span_end(rp_stem(images->at[i].path)), list.extension) != 0)
            list.extension = ".*";
    return list;
}

static bool reads_all(const offers *list) {
    return list->count && list->all[0].files == list->images->count;
}

/* Releases `stem`. An offer goes before those that read fewer files. */
static void add_offer(offers *list, rp_text *stem) {
    rp_text text = {.failed = !list->folder || stem->failed};
    if (!text.failed)
        rp_text_print(&text, "%s%s%s", list->folder, stem->data, list->extension);
    free(rp_text_finish(stem));
    offer added = {.pattern = rp_text_finish(&text)};
    bool is_new = added.pattern && list->count < MAX_OFFERS;
    for (int i = 0; is_new && i < list->count; i++)
        is_new = strcmp(list->all[i].pattern, added.pattern) != 0;
    bool is_wanted = list->count < SHOWN_OFFERS || !reads_all(list);
    if (is_new && is_wanted)
        added.files = rp_try_pattern(list->rig, added.pattern, list->images);
    if (!added.files) {
        free(added.pattern);
        return;
    }
    added.is_one_camera = !strstr(rp_base_name(added.pattern), "{cam}");
    int place = list->count++;
    for (; place > 0 && list->all[place - 1].files < added.files; place--)
        list->all[place] = list->all[place - 1];
    list->all[place] = added;
}

static void offer_stem(offers *list, const char *stem) {
    rp_text text = {0};
    rp_text_print(&text, "%s", stem);
    add_offer(list, &text);
}

/* One field of the first name is the frame, and another the camera. */
static void offer_fields(offers *list, int frame, int camera) {
    const rp_flat_survey *names = list->names;
    rp_span stem = rp_stem(names->first);
    const char *copied = stem.text;
    rp_text text = {0};
    for (int n = 0; n < names->fields.count; n++) {
        if (n != frame && n != camera && !names->varies[n])
            continue;
        rp_text_print(&text, "%.*s%s", RP_SPAN(rp_span_between(copied, names->fields.at[n].text)),
                      n == frame    ? "{frame}"
                      : n == camera ? "{cam}"
                                    : "*");
        copied = rp_span_end(names->fields.at[n]);
    }
    rp_text_print(&text, "%.*s", RP_SPAN(rp_span_between(copied, rp_span_end(stem))));
    add_offer(list, &text);
}

/* The camera is all that lies on one side of the frame. */
static void offer_sides(offers *list, rp_span stem, rp_span frame) {
    rp_span before = rp_span_between(stem.text, frame.text);
    rp_span after = rp_span_between(rp_span_end(frame), rp_span_end(stem));
    rp_span joint_before = {frame.text, 0},
            joint_after = {after.text, after.length && rp_is_separator(*after.text)};
    if (before.length && rp_is_separator(frame.text[-1]))
        joint_before = (rp_span){frame.text - 1, 1};
    rp_text text = {0};
    if (!before.length && !after.length)
        offer_stem(list, "{frame}");
    if (after.length) {
        rp_text_print(&text, "%.*s{frame}%.*s{cam}", RP_SPAN(before), RP_SPAN(joint_after));
        add_offer(list, &text);
    }
    if (before.length) {
        rp_text_print(&text, "{cam}%.*s{frame}%.*s", RP_SPAN(joint_before), RP_SPAN(after));
        add_offer(list, &text);
    }
    if (before.length && after.length) {
        rp_text_print(&text, "*%.*s{frame}%.*s{cam}", RP_SPAN(joint_before), RP_SPAN(joint_after));
        add_offer(list, &text);
    }
}

static int finish_offers(offers *list, rp_error *error) {
    offer_stem(list, "*");
    if (!reads_all(list))
        offer_stem(list, "{cam}_*");
    if (!list->count)
        rp_error_append(error, "; give each camera a pattern, as NAME=PATTERN");
    for (int i = 0; i < list->count; i++) {
        const offer *shown = &list->all[i];
        if (i < SHOWN_OFFERS)
            rp_error_append(error, "%s'%s'%s",
                            !i                                                ? "; give a pattern: "
                            : shown->is_one_camera || shown[-1].is_one_camera ? ", or "
                                                                              : " or ",
                            shown->pattern, shown->is_one_camera ? " for one camera" : "");
        free(shown->pattern);
    }
    free(list->folder);
    return RP_ERROR_INVALID;
}

/* How many values each field takes, among the names that are like the first. */
static void count_values(const rp_flat_survey *names, const rp_file_list *images, size_t *counts) {
    rp_file_list keyed = {.at = calloc(images->count, sizeof *keyed.at)};
    for (int n = 0; n < names->fields.count; n++) {
        keyed.count = 0;
        for (size_t i = 0; keyed.at && names->varies[n] && i < images->count; i++) {
            rp_name_numbers fields;
            rp_find_counters(images->at[i].path, names->style, &fields);
            if (fields.count == names->fields.count)
                keyed.at[keyed.count++] = rp_keyed_file(images->at[i].path, fields.at[n]);
        }
        rp_file_list_sort(&keyed);
        counts[n] = 1;
        for (size_t i = 1; i < keyed.count; i++)
            counts[n] += rp_compare_keys(rp_file_key(&keyed.at[i - 1]), rp_file_key(&keyed.at[i])) != 0;
    }
    free(keyed.at);
}

/* The likeliest frame is the field whose form says so, and of equals the one with most values. The likeliest
 * camera is the other varying field with fewest. */
static void choose_fields(const offers *list, int *frame, int *camera) {
    const rp_flat_survey *names = list->names;
    size_t counts[RP_MAX_NAME_NUMBERS] = {0};
    count_values(names, list->images, counts);
    *frame = *camera = -1;
    int best = -1;
    for (int n = 0; n < names->fields.count; n++) {
        /* A counter is surer than a clock, which may tick between two cameras' files. */
        int rank = names->roles[n] == RP_FIELD_COUNTER ? RP_FIELD_UNIX_TIME + 1 : (int)names->roles[n];
        rank = names->roles[n] == RP_FIELD_SERIAL && counts[n] > RP_MAX_CAMERAS ? RP_FIELD_PADDED : rank;
        bool may_be = names->varies[n] || names->varying_count < 2;
        bool wins_tie = rank == best && (counts[n] == counts[*frame]
                                             ? names->fields.at[n].length > names->fields.at[*frame].length
                                             : counts[n] > counts[*frame]);
        if (may_be && (rank > best || wins_tie)) {
            *frame = n;
            best = rank;
        }
    }
    size_t least = SIZE_MAX;
    for (int n = 0; n < names->fields.count; n++) {
        size_t cost = !names->varies[n] ? SIZE_MAX : counts[n];
        if (names->varies[n] && (names->roles[n] == RP_FIELD_READING || names->roles[n] > RP_FIELD_PADDED))
            cost += list->images->count;
        if (n != *frame && cost <= least) {
            *camera = n;
            least = cost;
        }
    }
}

static void offer_for_names_alike(offers *list) {
    const rp_flat_survey *names = list->names;
    int frame, camera;
    choose_fields(list, &frame, &camera);
    if (camera < 0 || !names->varies[camera])
        offer_stem(list, "*");
    if (camera >= 0)
        offer_fields(list, frame, camera);
    if (frame >= 0 && !reads_all(list))
        offer_sides(list, rp_stem(names->first), names->fields.at[frame]);
    if (camera >= 0)
        offer_fields(list, camera, frame);
}

static void offer_for_name(offers *list, const char *path) {
    rp_name_numbers fields;
    rp_find_counters(path, list->names->style, &fields);
    if (!fields.count)
        return;
    int frame = rp_longest_number(&fields);
    for (int n = 0; n < fields.count; n++)
        frame = fields.at[n].text[0] == '0' && fields.at[n].length == 4 ? n : frame;
    offer_sides(list, rp_stem(path), fields.at[frame]);
}

int rp_refuse_ambiguous_names(const rp_rig *rig, const rp_flat_survey *names, const rp_file_list *images,
                              rp_error *error) {
    offers list = start_offers(rig, names, images);
    offer_for_names_alike(&list);
    rp_error_set(error,
                 "%s: in names like %s, it is not plain which number is the frame and which the camera",
                 names->folder, rp_base_name(names->first));
    return finish_offers(&list, error);
}

int rp_refuse_mixed_names(const rp_rig *rig, const rp_flat_survey *names, const rp_file_list *images,
                          const char *one, const char *another, rp_error *error) {
    offers list = start_offers(rig, names, images);
    offer_for_name(&list, one);
    offer_for_name(&list, another);
    rp_error_set(error, "%s: %s and %s are not named alike, so the cameras are not plain", names->folder,
                 rp_base_name(one), rp_base_name(another));
    return finish_offers(&list, error);
}

void rp_offer_patterns(const rp_rig *rig, rp_file_list *images, rp_error *error) {
    rp_flat_survey names;
    rp_survey_flat_folder("", images, &names);
    offers list = start_offers(rig, &names, images);
    list.extension = ".*";
    if (names.misfit) {
        offer_for_name(&list, names.first);
        offer_for_name(&list, names.misfit);
    } else if (names.fields.count) {
        offer_for_names_alike(&list);
    } else {
        offer_stem(&list, "{cam}");
    }
    finish_offers(&list, error);
}
