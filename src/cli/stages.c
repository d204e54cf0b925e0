#include "cli.h"

#include <string.h>

static int print_option_usage(const rp_stage_option_info *option) {
    bool bare = strcmp(option->name, "value") == 0;
    return printf("%s%s%s", bare ? "" : option->name, bare ? "" : "=", option->takes);
}

static void print_stage(int index, const rp_stage_info *stage, bool with_options) {
    rp_stage_option_info option = {.size = sizeof option};
    printf("%s", stage->name);
    for (int i = 0; rp_stage_option_at(index, i, &option) == RP_OK; i++) {
        printf(option.required ? " " : " [");
        print_option_usage(&option);
        printf("%s", option.required ? "" : "]");
    }
    printf("\n    %s\n", stage->summary);
    for (int i = 0; with_options && rp_stage_option_at(index, i, &option) == RP_OK; i++) {
        printf("    ");
        print_option_usage(&option);
        printf(": %s%s%s\n", option.help, option.default_value ? "; default " : "",
               option.default_value ? option.default_value : "");
    }
}

int describe_stages(const invocation *call) {
    rp_stage_info stage = {.size = sizeof stage};
    for (int i = 0; !call->operand_count && rp_stage_at(i, &stage) == RP_OK; i++)
        print_stage(i, &stage, false);
    for (int i = 0; i < call->operand_count; i++) {
        int index = rp_stage_find(call->context, call->operands[i]);
        if (rp_stage_at(index, &stage) != RP_OK) {
            print_failure("%s", rp_context_error(call->context));
            return EXIT_REFUSED;
        }
        print_stage(index, &stage, true);
    }
    printf("\nEvery stage takes only=CAM,... and, unless it merges cameras, key@CAM=VALUE (a bare value's "
           "key is "
           "'value').\n");
    return EXIT_DONE;
}
