#include "cli.h"

#include <stdlib.h>
#include <string.h>

static const char *const short_options[][2] = {{"-p", "pipeline"}, {"-o", "output"}};
enum { SHORT_OPTIONS = sizeof short_options / sizeof *short_options };

static bool find_option(const char *name, rp_option_info *option) {
    *option = (rp_option_info){.size = sizeof *option};
    for (int i = 0; rp_option_at(i, option) == RP_OK; i++)
        if (strcmp(option->name, name) == 0)
            return true;
    return false;
}

/* Splits "--name=value" in place, or takes "-pVALUE" apart. NULL for a short option that there is not. */
static const char *split_option(char *word, const char **value) {
    if (word[1] == '-') {
        char *equals = strchr(word, '=');
        *value = equals ? equals + 1 : NULL;
        if (equals)
            *equals = '\0';
        return word + 2;
    }
    *value = word[2] ? word + 2 : NULL;
    for (int i = 0; i < SHORT_OPTIONS; i++)
        if (strncmp(word, short_options[i][0], 2) == 0)
            return short_options[i][1];
    return NULL;
}

/* Returns how many words it used; 0 if it refused them. */
static int take_option(const command *chosen, int count, char **words, rp_context *context,
                       bool *has_pipeline) {
    const char *value, *name = split_option(words[0], &value);
    rp_option_info option;
    /* "-overwrite" is a slip, not the output "verwrite". */
    if (words[0][1] != '-' && (!name || find_option(words[0] + 1, &option))) {
        print_failure("unknown option %s; long options begin with two dashes", words[0]);
        return 0;
    }
    bool is_known = find_option(name, &option);
    if (is_known && !(option.groups & chosen->option_groups)) {
        print_failure("%s has no option --%s; see `rigpipe %s --help`", chosen->name, name, chosen->name);
        return 0;
    }
    bool is_pipeline = strcmp(name, "pipeline") == 0;
    if (is_pipeline && *has_pipeline) {
        print_failure("the pipeline is given twice; join its stages with |");
        return 0;
    }
    *has_pipeline |= is_pipeline;
    bool takes_next = is_known && option.takes && !value && count > 1 && strncmp(words[1], "--", 2) != 0;
    value = takes_next ? words[1] : value;
    bool read_already = value && strcmp(name, "config") == 0;
    if (!read_already && rp_context_set(context, name, value) != RP_OK) {
        print_failure("%s", rp_context_error(context));
        return 0;
    }
    return 1 + takes_next;
}

/* The files come first, wherever they stand, so that the command line wins. */
static bool read_configs(int count, char **words, rp_context *context) {
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++) {
        const char *path = strncmp(words[i], "--config=", 9) == 0 ? words[i] + 9 : NULL;
        if (strcmp(words[i], "--config") == 0 && i + 1 < count)
            path = words[++i];
        if (path && rp_context_set(context, "config", path) != RP_OK) {
            print_failure("%s", rp_context_error(context));
            return false;
        }
    }
    return true;
}

bool parse_arguments(const command *chosen, int count, char **words, invocation *call) {
    bool options_ended = false, has_pipeline = false;
    if (chosen->option_groups & RP_OPTIONS_INPUT && !read_configs(count, words, call->context))
        return false;
    for (int i = 0, used; i < count; i += used) {
        used = 1;
        if (options_ended || words[i][0] != '-' || !words[i][1])
            call->operands[call->operand_count++] = words[i];
        else if (strcmp(words[i], "--") == 0)
            options_ended = true;
        else if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0)
            call->help = true;
        else if (chosen->takes_json && strcmp(words[i], "--json") == 0)
            call->json = true;
        else if (!(used = take_option(chosen, count - i, words + i, call->context, &has_pipeline)))
            return false;
    }
    return true;
}

static void print_option(const char *name, const char *value, const char *help) {
    enum { COLUMN = 30 };
    const char *letter = NULL;
    for (int i = 0; i < SHORT_OPTIONS; i++)
        if (strcmp(name, short_options[i][1]) == 0)
            letter = short_options[i][0];
    int used = printf("  %s%s--%s %s", letter ? letter : "", letter ? ", " : "", name, value ? value : "");
    printf("%s%*s%s\n", used < COLUMN ? "" : "\n", used < COLUMN ? COLUMN - used : COLUMN, "", help);
}

void print_command_help(const command *chosen) {
    printf("usage: rigpipe %s %s\n\n%s\n%s", chosen->name, chosen->operands, chosen->summary,
           chosen->option_groups ? "\n" : "");
    if (chosen->takes_json)
        print_option("json", NULL, "answer in JSON");
    rp_option_info option = {.size = sizeof option};
    for (int i = 0; rp_option_at(i, &option) == RP_OK; i++)
        if (option.groups & chosen->option_groups)
            print_option(option.name, option.takes, option.help);
    if (chosen->option_groups & RP_OPTIONS_INPUT)
        printf("\nINPUT is a folder, a pattern such as 'shots/IMG_{frame}_{cam}.tif', files, "
               "/dev/videoN,\nNAME=PATH, a recording or "
               "synthetic:N.\nAn option that describes cameras holds for all, or for one as in --bits "
               "thermal=14.\n");
}
