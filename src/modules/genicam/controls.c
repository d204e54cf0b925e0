#include "modules/genicam/controls.h"

#include "modules/genicam/failure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static ArvGcFeatureNode *find_feature(ArvCamera *camera, const char *name) {
    ArvGcNode *node = arv_device_get_feature(arv_camera_get_device(camera), name);
    return ARV_IS_GC_FEATURE_NODE(node) ? ARV_GC_FEATURE_NODE(node) : NULL;
}

static bool is_available(ArvGcFeatureNode *feature) {
    return arv_gc_feature_node_is_implemented(feature, NULL) &&
           arv_gc_feature_node_is_available(feature, NULL);
}

static bool is_writable(ArvGcFeatureNode *feature) {
    return arv_gc_feature_node_get_actual_access_mode(feature) != ARV_GC_ACCESS_MODE_RO;
}

static const char *read_value(ArvGcFeatureNode *feature) {
    if (ARV_IS_GC_COMMAND(feature) ||
        arv_gc_feature_node_get_actual_access_mode(feature) == ARV_GC_ACCESS_MODE_WO)
        return NULL;
    GError *problem = NULL;
    const char *value = arv_gc_feature_node_get_value_as_string(feature, &problem);
    value = problem ? NULL : value;
    g_clear_error(&problem);
    return value;
}

const char *rp_genicam_read_feature(ArvCamera *camera, const char *name) {
    ArvGcFeatureNode *feature = find_feature(camera, name);
    return feature && is_available(feature) ? read_value(feature) : NULL;
}

bool rp_genicam_feature_is(ArvCamera *camera, const char *name, const char *choices) {
    const char *value = rp_genicam_read_feature(camera, name);
    return value && rp_choice_index(choices, value) >= 0;
}

typedef void feature_visitor(ArvGcFeatureNode *feature, void *user);

/* The camera's description is not trusted to be a tree, so each category is entered once. */
static void visit_features(ArvCamera *camera, feature_visitor *visit, void *user) {
    GHashTable *seen = g_hash_table_new(NULL, NULL);
    GQueue left = G_QUEUE_INIT;
    g_queue_push_head(&left, "Root");
    for (const char *name; (name = g_queue_pop_head(&left));) {
        ArvGcFeatureNode *feature = find_feature(camera, name);
        if (!feature || !g_hash_table_add(seen, feature))
            continue;
        int place = 0;
        if (ARV_IS_GC_CATEGORY(feature))
            for (const GSList *member = arv_gc_category_get_features(ARV_GC_CATEGORY(feature)); member;
                 member = member->next)
                g_queue_push_nth(&left, member->data, place++);
        else
            visit(feature, user);
    }
    g_hash_table_unref(seen);
}

/* What the feature takes, as "0..10" or "Off|On". */
static void describe_range(ArvGcFeatureNode *feature, rp_text *text) {
    if (ARV_IS_GC_COMMAND(feature)) {
        rp_text_print(text, "1, as it is a command");
    } else if (ARV_IS_GC_ENUMERATION(feature)) {
        unsigned count = 0;
        const char **names =
            arv_gc_enumeration_dup_available_string_values(ARV_GC_ENUMERATION(feature), &count, NULL);
        for (unsigned i = 0; i < count; i++)
            rp_text_print(text, "%s%s", i ? "|" : "", names[i]);
        g_free(names);
    } else if (ARV_IS_GC_BOOLEAN(feature)) {
        rp_text_print(text, "false|true");
    } else if (ARV_IS_GC_FLOAT(feature)) {
        rp_text_print(text, "%.8g..%.8g", arv_gc_float_get_min(ARV_GC_FLOAT(feature), NULL),
                      arv_gc_float_get_max(ARV_GC_FLOAT(feature), NULL));
    } else if (ARV_IS_GC_INTEGER(feature)) {
        ArvGcInteger *integer = ARV_GC_INTEGER(feature);
        int64_t step = arv_gc_integer_get_inc(integer, NULL);
        rp_text_print(text, "%" PRId64 "..%" PRId64, (int64_t)arv_gc_integer_get_min(integer, NULL),
                      (int64_t)arv_gc_integer_get_max(integer, NULL));
        if (step > 1)
            rp_text_print(text, " in steps of %" PRId64, step);
    } else {
        rp_text_print(text, "text");
    }
}

static void describe_feature(ArvGcFeatureNode *feature, void *text) {
    if (!is_available(feature) || !is_writable(feature) ||
        arv_gc_feature_node_get_visibility(feature) == ARV_GC_VISIBILITY_INVISIBLE)
        return;
    const char *value = read_value(feature);
    rp_text_print(text, "\n  --control %s=%.80s (", arv_gc_feature_node_get_name(feature),
                  value                        ? value
                  : ARV_IS_GC_COMMAND(feature) ? "1"
                                               : "");
    if (ARV_IS_GC_COMMAND(feature))
        rp_text_print(text, "a command");
    else
        describe_range(feature, text);
    rp_text_print(text, ")");
}

void rp_genicam_describe_features(ArvCamera *camera, rp_text *text) {
    visit_features(camera, describe_feature, text);
}

static bool set_entry(ArvGcEnumeration *feature, const char *value, GError **problem) {
    unsigned count = 0;
    const char **names = arv_gc_enumeration_dup_available_string_values(feature, &count, NULL), *found = NULL;
    for (unsigned i = 0; i < count; i++)
        if (strcmp(names[i], value) == 0 || (!found && g_ascii_strcasecmp(names[i], value) == 0))
            found = names[i];
    if (found)
        arv_gc_enumeration_set_string_value(feature, found, problem);
    g_free(names);
    return found;
}

static bool set_integer(ArvGcInteger *feature, const char *value, GError **problem) {
    int64_t number;
    guint64 bits;
    if (g_str_has_prefix(value, "0x") && g_ascii_string_to_unsigned(value + 2, 16, 0, INT64_MAX, &bits, NULL))
        number = (int64_t)bits;
    else if (!rp_parse_integer(value, &number))
        return false;
    int64_t least = arv_gc_integer_get_min(feature, NULL), step = arv_gc_integer_get_inc(feature, NULL);
    if (number < least || number > arv_gc_integer_get_max(feature, NULL) ||
        (step > 1 && least != INT64_MIN && ((uint64_t)number - (uint64_t)least) % step))
        return false;
    arv_gc_integer_set_value(feature, number, problem);
    return true;
}

static bool set_float(ArvGcFloat *feature, const char *value, const rp_log *log, GError **problem) {
    double number;
    if (!rp_parse_number(value, &number) || number < arv_gc_float_get_min(feature, NULL) ||
        number > arv_gc_float_get_max(feature, NULL))
        return false;
    arv_gc_float_set_value(feature, number, problem);
    double taken = *problem ? number : arv_gc_float_get_value(feature, NULL);
    if (fabs(taken - number) > 0.01 * fabs(number))
        rp_log_write(log, RP_WARNING, "%s=%s became %.8g",
                     arv_gc_feature_node_get_name(ARV_GC_FEATURE_NODE(feature)), value, taken);
    return true;
}

/* False if the feature does not take the value. Aravis would read any text as some number. */
static bool set_value(ArvGcFeatureNode *feature, const char *value, const rp_log *log, GError **problem) {
    int truth = rp_choice_index("0|1|false|true|off|on", value);
    if (ARV_IS_GC_ENUMERATION(feature))
        return set_entry(ARV_GC_ENUMERATION(feature), value, problem);
    if (ARV_IS_GC_COMMAND(feature)) {
        if (truth % 2 == 1)
            arv_gc_command_execute(ARV_GC_COMMAND(feature), problem);
        return truth % 2 == 1;
    }
    if (ARV_IS_GC_BOOLEAN(feature)) {
        if (truth >= 0)
            arv_gc_boolean_set_value(ARV_GC_BOOLEAN(feature), truth % 2, problem);
        return truth >= 0;
    }
    if (ARV_IS_GC_FLOAT(feature))
        return set_float(ARV_GC_FLOAT(feature), value, log, problem);
    if (ARV_IS_GC_INTEGER(feature))
        return set_integer(ARV_GC_INTEGER(feature), value, problem);
    arv_gc_feature_node_set_value_from_string(feature, value, problem);
    return true;
}

static void offer_name(ArvGcFeatureNode *feature, void *spelling) {
    rp_spelling_offer(spelling, arv_gc_feature_node_get_name(feature));
}

static int set_named(ArvCamera *camera, const char *name, const char *value, const rp_log *log,
                     rp_error *error) {
    ArvGcFeatureNode *feature = find_feature(camera, name);
    if (!feature || ARV_IS_GC_CATEGORY(feature)) {
        rp_spelling spelling = {.word = name};
        visit_features(camera, offer_name, &spelling);
        rp_error_set(error, "it has no feature '%s'; `rigpipe devices --network` lists them", name);
        rp_spelling_suggest(&spelling, error);
        return RP_ERROR_INVALID;
    }
    if (!is_available(feature) || arv_gc_feature_node_is_locked(feature, NULL) || !is_writable(feature))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s cannot be set as the camera stands; if a selector or an automatic mode bears on it, "
            "give that --control first",
            name);
    GError *problem = NULL;
    if (set_value(feature, value, log, &problem)) {
        int status = rp_genicam_check(&problem, "be set", error);
        if (status != RP_OK)
            rp_error_prepend(error, "%s=%s ", name, value);
        return status;
    }
    rp_text range = {0};
    describe_range(feature, &range);
    rp_error_set(error, "%s takes %s, not '%s'", name, range.data ? range.data : "nothing", value);
    free(range.data);
    return RP_ERROR_INVALID;
}

int rp_genicam_set_feature(ArvCamera *camera, const char *setting, const rp_log *log, rp_error *error) {
    size_t length = strcspn(setting, "=");
    char *name = g_strndup(setting, length);
    int status = set_named(camera, name, setting + length + (setting[length] == '='), log, error);
    g_free(name);
    return status;
}
