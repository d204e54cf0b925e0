#include "plan/script.h"

#include "core/home.h"
#include "core/options.h"
#include "core/text.h"
#include "plan/argument.h"

#include <stdlib.h>
#include <string.h>

static int find_option(const rp_stage *stage, const char *key, rp_error *error) {
    rp_spelling spelling = {.word = key};
    for (int i = 0; i < rp_option_count(stage); i++) {
        if (strcasecmp(stage->options[i].name, key) == 0)
            return i;
        rp_spelling_offer(&spelling, stage->options[i].name);
    }
    rp_spelling_offer(&spelling, "only");
    if (strcmp(key, "value") == 0)
        rp_error_set(error, "it takes no bare value (is a | missing?), only ");
    else
        rp_error_set(error, "there is no option '%.80s' among ", key);
    for (int i = 0; i < rp_option_count(stage); i++) {
        rp_append_usage(&stage->options[i], error);
        rp_error_append(error, " ");
    }
    rp_error_append(error, "only=CAM,...");
    rp_spelling_suggest(&spelling, error);
    return RP_ERROR_INVALID;
}

const rp_setting *rp_find_setting(const rp_invocation *invocation, int option, const char *camera) {
    for (int i = 0; i < invocation->setting_count; i++) {
        const rp_setting *setting = &invocation->settings[i];
        bool same_camera =
            setting->camera && camera ? strcmp(setting->camera, camera) == 0 : setting->camera == camera;
        if (setting->option == option && same_camera)
            return setting;
    }
    return NULL;
}

static const rp_setting *setting_for(const rp_invocation *invocation, int option, const char *camera) {
    const rp_setting *own = rp_find_setting(invocation, option, camera);
    return own ? own : rp_find_setting(invocation, option, NULL);
}

const char *rp_setting_text(const rp_invocation *invocation, const char *option, const char *camera) {
    const rp_setting *setting =
        setting_for(invocation, rp_option_index(rp_stage_of(invocation)->options, option), camera);
    return setting ? setting->argument.text : NULL;
}

static int set_only(rp_invocation *invocation, const rp_word *word, rp_error *error) {
    if (word->camera || invocation->only || !*word->value)
        return rp_fail(error, RP_ERROR_INVALID, "give only= once, with a list of cameras");
    invocation->only = word->value;
    invocation->only_span = word->span;
    return RP_OK;
}

static bool takes_path(const rp_stage_option *option) {
    return RP_TEXT_FILES & 1u << option->text || strstr(option->usage, "FILE") ||
           strstr(option->usage, "PATTERN");
}

/* The option beside the value that may go without its name; NULL if there is none. */
static const rp_stage_option *find_bare_option(const rp_stage *stage) {
    for (int i = 0; i < rp_option_count(stage); i++)
        if (stage->options[i].may_be_bare)
            return &stage->options[i];
    return NULL;
}

static const char *key_of_bare_word(const rp_stage *stage, const char *word) {
    const rp_stage_option *option = find_bare_option(stage);
    return option && rp_choice_index(option->choices, word) >= 0 ? option->name : "value";
}

static int refuse_second_value(const rp_stage *stage, rp_error *error) {
    const rp_stage_option *option = find_bare_option(stage);
    return rp_fail(error, RP_ERROR_INVALID,
                   "it takes one value%s%s; join stages with |, numbers with commas, and put double quotes "
                   "around a path or expression with spaces",
                   option ? ", and one of " : "", option ? option->choices : "");
}

static int add_setting(rp_invocation *invocation, const rp_word *word, rp_error *error) {
    const char *key = word->key ? word->key : key_of_bare_word(rp_stage_of(invocation), word->value);
    if (strcasecmp(key, "only") == 0)
        return set_only(invocation, word, error);
    rp_setting setting = {find_option(rp_stage_of(invocation), key, error), word->camera, .span = word->span};
    if (setting.option < 0)
        return setting.option;
    if (word->camera && !rp_option_is_per_camera(invocation->stage, setting.option))
        return rp_fail(error, RP_ERROR_INVALID, "%s holds for all of its cameras; drop @%.80s%s", key,
                       word->camera,
                       rp_has_shape(invocation->stage, RP_MERGING) ? ", as it merges them"
                                                                   : ", or use a second stage with only=");
    if (rp_find_setting(invocation, setting.option, word->camera))
        return word->key ? rp_fail(error, RP_ERROR_INVALID, "%s is given twice", key)
                         : refuse_second_value(rp_stage_of(invocation), error);
    if (invocation->setting_count == (RP_MAX_CAMERAS + 1) * RP_MAX_OPTIONS)
        return rp_fail(error, RP_ERROR_INVALID, "it has options for more than the limit of %d cameras",
                       RP_MAX_CAMERAS);
    RP_TRY(rp_parse_argument(&rp_stage_of(invocation)->options[setting.option], word->value,
                             &setting.argument, error));

    rp_setting *grown = reallocarray(invocation->settings, invocation->setting_count + 1, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    invocation->settings = grown;
    if (*word->value == '~' && takes_path(&rp_stage_of(invocation)->options[setting.option]) &&
        !(setting.argument.text = setting.strings = rp_expand_home(word->value)))
        return rp_fail_memory(error);
    grown[invocation->setting_count++] = setting;
    return RP_OK;
}

typedef struct parser {
    rp_script *script;
    rp_word_reader reader;
    int last;            /* the stage whose images go on */
    int opens;           /* the branches that await their first stage */
    rp_word_kind before; /* the word before, new lines aside; RP_OPEN at the start */
    rp_word bar;         /* the latest | */
    bool needs_break;    /* a branch has just ended */
    struct {
        rp_word bracket;
        int input;
    } branches[RP_MAX_STAGES];
} parser;

static int begin_stage(parser *state, const rp_word *word, rp_error *error) {
    rp_script *script = state->script;
    if (word->key)
        return rp_fail(error, RP_ERROR_INVALID,
                       "a stage begins with its name; its options follow after a space, on the same line");
    int stage = rp_find_stage(word->value, error);
    if (stage < 0)
        return stage;
    if (script->count == RP_MAX_STAGES)
        return rp_fail(error, RP_ERROR_INVALID, "the pipeline is beyond the limit of %d stages",
                       RP_MAX_STAGES);
    script->stages[script->count] =
        (rp_invocation){stage, state->last, state->reader.open_branches, state->opens, .span = word->span};
    state->last = script->count++;
    state->opens = 0;
    return RP_OK;
}

static int open_branch(parser *state, const rp_word *word, rp_error *error) {
    if (state->reader.open_branches == RP_MAX_STAGES)
        return rp_fail(error, RP_ERROR_INVALID, "the branches are nested beyond the limit of %d",
                       RP_MAX_STAGES);
    state->branches[state->reader.open_branches].bracket = *word;
    state->branches[state->reader.open_branches++].input = state->last;
    state->opens++;
    return RP_OK;
}

static bool gives_something(const rp_invocation *invocation) {
    const rp_stage *stage = rp_stage_of(invocation);
    return rp_has_shape(invocation->stage, RP_SHAPE(OUTPUT)) || stage->lists->name;
}

static int close_branch(parser *state, rp_word *word, rp_error *error) {
    if (!state->reader.open_branches)
        return rp_fail(error, RP_ERROR_INVALID, "this ) has no ( before it");
    if (state->opens)
        return rp_fail(error, RP_ERROR_INVALID, "a branch needs a stage, as in ( save a.png )");
    const rp_invocation *last = &state->script->stages[state->script->count - 1];
    if (!gives_something(last)) {
        word->span = last->span;
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s: its images would go nowhere, as only the main chain's are the result; end the "
                       "branch with `save FILE`",
                       rp_stage_entries[last->stage].name);
    }
    state->last = state->branches[--state->reader.open_branches].input;
    return RP_OK;
}

/* RP_END after the last word. On failure `word` is the one at fault. */
static int take_word(parser *state, rp_word *word, rp_error *error) {
    if (word->kind == RP_WORD && state->reader.in_stage) {
        rp_invocation *invocation = &state->script->stages[state->last];
        int status = add_setting(invocation, word, error);
        if (status != RP_OK)
            rp_error_prepend(error, "%s: ", rp_stage_entries[invocation->stage].name);
        return status;
    }
    if (word->kind == RP_WORD || word->kind == RP_OPEN) {
        if (state->needs_break)
            return rp_fail(error, RP_ERROR_INVALID, "a | is missing after the branch");
        return (word->kind == RP_WORD ? begin_stage : open_branch)(state, word, error);
    }
    if (word->kind == RP_NEW_LINE)
        return RP_OK;
    if (state->before == RP_BAR || (word->kind == RP_BAR && state->before == RP_OPEN)) {
        *word = word->kind == RP_BAR ? *word : state->bar;
        return rp_fail(error, RP_ERROR_INVALID, "a | needs a stage on either side");
    }
    if (word->kind == RP_BAR) {
        state->bar = *word;
        return RP_OK;
    }
    if (word->kind == RP_CLOSE)
        return close_branch(state, word, error);
    if (!state->reader.open_branches)
        return RP_END;
    *word = state->branches[state->reader.open_branches - 1].bracket;
    return rp_fail(error, RP_ERROR_INVALID, "this ( has no ) after it");
}

static int read_stages(rp_script *script, rp_word *word, rp_error *error) {
    parser state = {script, {.text = script->text, .store = script->words}, .last = -1, .before = RP_OPEN};
    int status;
    while ((status = rp_read_word(&state.reader, word, error)) == RP_OK &&
           (status = take_word(&state, word, error)) == RP_OK) {
        state.before = word->kind == RP_NEW_LINE ? state.before : word->kind;
        state.needs_break = word->kind == RP_CLOSE;
        state.reader.in_stage = word->kind == RP_WORD;
    }
    return status == RP_END ? RP_OK : status;
}

static int parse(rp_script *script, const char *text, rp_error *error) {
    /* As from -p "$(cat FILE)", for a file that Notepad saved. */
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strlen(text) > RP_MAX_PIPELINE_BYTES)
        return rp_fail(error, RP_ERROR_INVALID, "the pipeline is beyond the limit of 1 MiB");
    script->text = strdup(strncmp(text, byte_order_mark, 3) == 0 ? text + 3 : text);
    script->words = malloc(2 * strlen(text) + 2);
    if (!script->text || !script->words)
        return rp_fail_memory(error);
    rp_word word;
    int status = read_stages(script, &word, error);
    if (status != RP_OK)
        rp_point_at(script->text, word.span, error);
    return status;
}

int rp_script_parse(const char *text, rp_script **script, rp_error *error) {
    rp_script *parsed = calloc(1, sizeof *parsed);
    if (!parsed)
        return rp_fail_memory(error);
    int status = parse(parsed, text ? text : "", error);
    if (status == RP_OK)
        *script = parsed;
    else
        rp_script_free(parsed);
    return status;
}

void rp_script_free(rp_script *script) {
    if (!script)
        return;
    for (int i = 0; i < script->count; i++) {
        for (int setting = 0; setting < script->stages[i].setting_count; setting++)
            free(script->stages[i].settings[setting].strings);
        free(script->stages[i].settings);
    }
    if (!script->is_copy)
        free(script->text);
    free(script->words);
    free(script);
}

int rp_script_last(const rp_script *script) {
    int last = script->count - 1;
    while (last >= 0 && script->stages[last].depth)
        last--;
    return last;
}

bool rp_is_handed_off(const rp_script *script, int position) {
    for (int at = script->stages[position].input; at >= 0; at = script->stages[at].input)
        if (rp_has_shape(script->stages[at].stage, RP_SHAPE(END)))
            return true;
    return false;
}

bool rp_script_has_lists(const rp_script *script) {
    for (int i = 0; i < script->count; i++)
        if (rp_stage_of(&script->stages[i])->lists->name)
            return true;
    return false;
}

void rp_script_print(const rp_script *script, rp_text *text) {
    const rp_invocation *end = script->stages + script->count;
    for (const rp_invocation *stage = script->stages; stage < end; stage++) {
        rp_text_print(text, "%s", stage > script->stages ? " | " : "");
        for (int i = 0; i < stage->opens; i++)
            rp_text_print(text, "( ");
        rp_text_print(text, "%s", rp_stage_entries[stage->stage].name);
        for (int i = 0; i < stage->setting_count; i++) {
            const rp_setting *own = &stage->settings[i];
            const char *key = rp_stage_of(stage)->options[own->option].name;
            bool is_bare = !own->camera && strcmp(key, "value") == 0;
            rp_text_print(text, " %s%s%s%s%s", is_bare ? "" : key, own->camera ? "@" : "",
                          own->camera ? own->camera : "", is_bare ? "" : "=", own->argument.text);
        }
        if (stage->only)
            rp_text_print(text, " only=%s", stage->only);
        for (int depth = stage + 1 < end ? stage[1].depth - stage[1].opens : 0; depth < stage->depth; depth++)
            rp_text_print(text, " )");
    }
}

/* Takes the longest name that fits, because a name may hold separators itself. */
int rp_camera_at(const char *list, const char *separators, const char *const *names, int count,
                 rp_error *error) {
    int found = -1;
    for (int i = 0; i < count; i++) {
        size_t length = strlen(names[i]);
        bool fits = strncmp(list, names[i], length) == 0 && strchr(separators, list[length]);
        if (fits && (found < 0 || length > strlen(names[found])))
            found = i;
    }
    if (found >= 0)
        return found;
    char *unknown = strndup(list, strcspn(list, separators));
    int status = unknown ? rp_find_camera(unknown, names, count, error) : rp_fail_memory(error);
    free(unknown);
    return status;
}

int rp_select_cameras(const rp_script *script, const rp_invocation *invocation, const char *const *names,
                      int count, rp_selection *selected, rp_error *error) {
    bool listed[RP_MAX_CAMERAS] = {0};
    for (selected->count = 0; !invocation->only && selected->count < count; selected->count++)
        selected->cameras[selected->count] = selected->count;
    for (const char *list = invocation->only; list && *list; list += *list == ',') {
        int camera = rp_camera_at(list, ",", names, count, error);
        if (camera < 0)
            return rp_refuse_at(script->text, invocation->only_span, error);
        if (!listed[camera])
            selected->cameras[selected->count++] = camera;
        listed[camera] = true;
        list += strlen(names[camera]);
    }
    for (int i = 0; i < invocation->setting_count; i++) {
        const rp_setting *setting = &invocation->settings[i];
        if (setting->camera && rp_find_camera(setting->camera, names, count, error) < 0)
            return rp_refuse_at(script->text, setting->span, error);
    }
    return RP_OK;
}

void rp_note_left_out(const rp_invocation *invocation, const rp_selection *selected, const char *const *names,
                      int count, const rp_log *log) {
    bool listed[RP_MAX_CAMERAS] = {0};
    for (int i = 0; i < selected->count; i++)
        listed[selected->cameras[i]] = true;
    for (int camera = 0; camera < count; camera++)
        if (!listed[camera])
            rp_log_write(log, RP_NOTE, "%s leaves out camera %s, which goes no further%s",
                         rp_stage_entries[invocation->stage].name, names[camera],
                         invocation->depth ? " in that branch" : "");
}

int rp_resolve_arguments(const rp_invocation *invocation, const char *camera,
                         rp_argument arguments[RP_MAX_OPTIONS], rp_error *error) {
    const rp_stage *stage = rp_stage_of(invocation);
    for (int i = 0; i < rp_option_count(stage); i++) {
        const rp_stage_option *option = &stage->options[i];
        const rp_setting *setting = setting_for(invocation, i, camera);
        arguments[i] = setting ? setting->argument : (rp_argument){.choice = -1};
        if (!setting && option->fallback) {
            RP_TRY(rp_parse_argument(option, option->fallback, &arguments[i], error));
        } else if (!setting && !option->optional) {
            rp_error_set(error, "it needs ");
            rp_append_usage(option, error);
            rp_error_append(error, " (%s)", option->help);
            return RP_ERROR_INVALID;
        }
        arguments[i].given = setting;
    }
    for (int i = 0; i < invocation->setting_count; i++) {
        const rp_setting *setting = &invocation->settings[i];
        if (setting->camera)
            arguments[setting->option].varies = true;
        else
            arguments[setting->option].for_all = &setting->argument;
    }
    return RP_OK;
}

/* 0 if the camera lacks an option, for which the planner refuses it. */
static int64_t camera_history(const rp_invocation *invocation, const char *camera) {
    rp_argument arguments[RP_MAX_OPTIONS];
    rp_error unused;
    return rp_resolve_arguments(invocation, camera, arguments, &unused) == RP_OK
               ? rp_stage_of(invocation)
                     ->history(
                         &(rp_setup){.options = rp_stage_of(invocation)->options, .arguments = arguments})
               : 0;
}

int64_t rp_stage_history(const rp_invocation *invocation) {
    if (!rp_stage_of(invocation)->history)
        return 0;
    int64_t most = camera_history(invocation, NULL);
    for (int i = 0; i < invocation->setting_count; i++) {
        const char *camera = invocation->settings[i].camera;
        int64_t own = camera ? camera_history(invocation, camera) : 0;
        most = own > most ? own : most;
    }
    return most;
}
