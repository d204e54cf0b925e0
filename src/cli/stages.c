/* `rigpipe stages`. The man page and the completion are made from what this prints. */
#include "cli.h"

#include <string.h>

static void print_option_usage(const rp_stage_option_info *option) {
    bool bare = strcmp(option->name, "value") == 0;
    printf("%s%s%s", bare ? "" : option->name, bare ? "" : "=", option->takes);
}

static void print_summary(int index, const rp_stage_info *stage) {
    rp_stage_option_info option = {.size = sizeof option};
    printf("%s", stage->name);
    for (int i = 0; rp_stage_option_at(index, i, &option) == RP_OK; i++) {
        printf(option.required ? " " : " [");
        print_option_usage(&option);
        printf("%s", option.required ? "" : "]");
    }
    printf("\n    %s\n", stage->summary);
}

static void print_option(const rp_stage_option_info *option) {
    const double no_real_limit = 1e9;
    printf("    ");
    print_option_usage(option);
    printf(": %s.", option->help);
    if (option->min < option->max && option->max < no_real_limit)
        printf(" From %.10g to %.10g.", option->min, option->max);
    if (option->default_value)
        printf(" Default: %s.", option->default_value);
    printf("\n");
}

static void print_options_for_all(int index) {
    rp_stage_option_info option = {.size = sizeof option};
    int count = 0;
    for (int i = 0; rp_stage_option_at(index, i, &option) == RP_OK; i++)
        if (!option.per_camera)
            printf("%s%s", count++ ? ", " : "    These cannot be set for one camera: ", option.name);
    printf("%s", count ? ".\n" : "");
}

static void print_details(int index, const rp_stage_info *stage) {
    rp_stage_option_info option = {.size = sizeof option};
    for (int i = 0; rp_stage_option_at(index, i, &option) == RP_OK; i++)
        print_option(&option);
    print_options_for_all(index);
    for (const char *paragraph = stage->details; *paragraph; paragraph += *paragraph == '\n') {
        int length = (int)strcspn(paragraph, "\n");
        printf("    %.*s\n", length, paragraph);
        paragraph += length;
    }
}

int describe_stages(const invocation *call) {
    rp_stage_info stage = {.size = sizeof stage};
    for (int i = 0; !call->operand_count && rp_stage_at(i, &stage) == RP_OK; i++)
        print_summary(i, &stage);
    for (int i = 0; i < call->operand_count; i++) {
        int index = rp_stage_find(call->context, call->operands[i]);
        if (rp_stage_at(index, &stage) != RP_OK) {
            print_failure("%s", rp_context_error(call->context));
            return EXIT_REFUSED;
        }
        print_summary(index, &stage);
        print_details(index, &stage);
    }
    printf("\nWhite stays unless a stage says otherwise. only=CAM,... limits a stage to some cameras.\n"
           "key@CAM=VALUE sets an option for one camera; a bare value's key is 'value'.\n");
    return EXIT_DONE;
}
