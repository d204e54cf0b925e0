#include "plan/change.h"

#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int find_invocation(const rp_script *script, const char *stage, rp_error *error) {
    char name[64];
    snprintf(name, sizeof name, "%s", stage);
    char *dot = strchr(name, '.');
    int64_t wanted = 1;
    if (dot && rp_parse_integer(dot + 1, &wanted))
        *dot = '\0';
    int kind = rp_find_stage(name, error), count = 0, found = -1;
    if (kind < 0)
        return kind;
    for (int i = 0; i < script->count; i++)
        if (script->stages[i].stage == kind && !rp_has_shape(kind, RP_SHAPE(END)) &&
            !rp_is_handed_off(script, i) && ++count == wanted)
            found = i;
    if (found < 0)
        return rp_fail(error, RP_ERROR_INVALID, "the running pipeline has no stage %.80s", stage);
    if (!dot && count > 1)
        return rp_fail(error, RP_ERROR_INVALID, "the pipeline has %d stages %s; choose one, as %s.1", count,
                       name, name);
    return found;
}

/* The setting gets strings of its own. */
static int put_setting(rp_invocation *invocation, rp_setting setting, rp_error *error) {
    rp_text strings = {0};
    rp_text_print(&strings, "%s%c%s", setting.argument.text, '\0', setting.camera ? setting.camera : "");
    if (!(setting.strings = rp_text_finish(&strings)))
        return rp_fail_memory(error);
    setting.argument.text = setting.strings;
    setting.camera = setting.camera ? setting.strings + strlen(setting.strings) + 1 : NULL;
    setting.span = invocation->span;
    const rp_setting *old = rp_find_setting(invocation, setting.option, setting.camera);
    int place = old ? (int)(old - invocation->settings) : invocation->setting_count++;
    free(invocation->settings[place].strings);
    invocation->settings[place] = setting;
    return RP_OK;
}

static int copy_invocation(const rp_invocation *from, int spare, rp_invocation *to, rp_error *error) {
    *to = *from;
    to->setting_count = 0;
    if (!(to->settings = calloc(from->setting_count + spare + 1, sizeof *to->settings)))
        return rp_fail_memory(error);
    for (const rp_setting *setting = from->settings; to->setting_count < from->setting_count; setting++) {
        if (setting->strings)
            RP_TRY(put_setting(to, *setting, error));
        else
            to->settings[to->setting_count++] = *setting;
    }
    return RP_OK;
}

static int check_changeable(const rp_script *wish, rp_error *error) {
    const rp_invocation *invocation = wish->stages;
    if (wish->count > 1 || invocation->only || !invocation->setting_count)
        return rp_fail(error, RP_ERROR_INVALID, "give one stage's new options, without only=");
    for (int i = 0; i < invocation->setting_count; i++) {
        const rp_stage_option *option = &rp_stage_of(invocation)->options[invocation->settings[i].option];
        if (option->is_fixed || (option->text == RP_TEXT_PLAIN && !option->counts && !option->choices))
            return rp_fail(error, RP_ERROR_INVALID,
                           "%s=%s cannot change while running; open the pipeline anew", option->name,
                           option->usage);
    }
    return RP_OK;
}

static int copy_with(const rp_script *script, int position, const rp_invocation *wish, rp_script *copy,
                     rp_error *error) {
    copy->text = script->text;
    copy->is_copy = true;
    while (copy->count < script->count) {
        int next = copy->count++;
        RP_TRY(copy_invocation(&script->stages[next], wish->setting_count, &copy->stages[next], error));
    }
    for (int i = 0; i < wish->setting_count; i++)
        RP_TRY(put_setting(&copy->stages[position], wish->settings[i], error));
    return RP_OK;
}

static bool has_text(const rp_invocation *wish) {
    bool has = false;
    for (int i = 0; i < wish->setting_count; i++)
        has |= rp_stage_of(wish)->options[wish->settings[i].option].text != RP_TEXT_PLAIN;
    return has;
}

int rp_script_change(const rp_script *script, const char *stage, const char *settings, rp_change *change,
                     rp_error *error) {
    rp_script *copy = NULL;
    int position = find_invocation(script, stage, error);
    if (position < 0)
        return position;
    rp_text text = {0};
    rp_text_print(&text, "%s %s", rp_stage_entries[script->stages[position].stage].name, settings);
    rp_script *wish = NULL;
    int status = text.failed ? rp_fail_memory(error) : rp_script_parse(text.data, &wish, error);
    if (status == RP_OK)
        status = check_changeable(wish, error);
    if (status == RP_OK)
        status = (copy = calloc(1, sizeof *copy)) ? copy_with(script, position, wish->stages, copy, error)
                                                  : rp_fail_memory(error);
    if (status == RP_OK)
        *change = (rp_change){copy, position, has_text(wish->stages)};
    else
        rp_script_free(copy);
    rp_script_free(wish);
    free(text.data);
    return status;
}
