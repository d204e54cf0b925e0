#include "cli.h"

#include <string.h>

static int answer(const invocation *call, int status, const char *text) {
    if (text)
        print_answer(text, call->json);
    if (status == RP_OK)
        return EXIT_DONE;
    print_failure("%s", rp_context_error(call->context));
    return text && *text ? EXIT_FAILED : EXIT_REFUSED;
}

static int probe(const invocation *call) {
    const char *text;
    int status =
        rp_probe(call->context, call->operands, call->operand_count, call->json ? RP_PROBE_JSON : 0, &text);
    return answer(call, status, text);
}

static int calibrate(const invocation *call) {
    const char *text;
    int status = call->operand_count
                     ? rp_calibrate_rig(call->context, call->operands, call->operand_count, &text)
                     : rp_calibrate(call->context, &text);
    return answer(call, status, text);
}

static int align(const invocation *call) {
    const char *text;
    int status = rp_align(call->context, call->operands, call->operand_count, &text);
    return answer(call, status, text);
}

static int list_devices(const invocation *call) {
    if (call->operand_count) {
        print_failure("devices takes no arguments, and got '%s'", call->operands[0]);
        return EXIT_REFUSED;
    }
    const char *text;
    int status = rp_devices(call->context, &text);
    return answer(call, status, text);
}

static int bench(const invocation *call) {
    const char *text;
    int status = rp_bench(call->context, call->operands, call->operand_count, &text);
    return answer(call, status, text);
}

static const command commands[] = {
    RUN_COMMAND(run_job),
    {"probe", "INPUT... [OPTION]...", "Shows the cameras, their sizes and values, and the sets.",
     RP_OPTIONS_INPUT, true, probe},
    {"calibrate",
     "INPUT... --board CxR --square LENGTH -o DIR | --darks INPUT [--flats INPUT] -o DIR [OPTION]...",
     "Finds lenses and poses from a board, or makes master darks and flats.",
     RP_OPTIONS_CALIBRATE | RP_OPTIONS_INPUT | RP_OPTIONS_ENGINE, false, calibrate},
    {"align", "INPUT... --reference CAM [-p PIPELINE] -o DIR [OPTION]...",
     "Finds the homographies that bring the cameras onto one.",
     RP_OPTIONS_ALIGN | RP_OPTIONS_INPUT | RP_OPTIONS_ENGINE, false, align},
    {"stages", "[NAME]...", "Lists the stages, or explains some.", 0, false, describe_stages},
    {"devices", "[--network]", "Lists the cameras, the GPUs and the CPU.", RP_OPTIONS_DEVICES, false,
     list_devices},
    {"bench", "[WORKLOAD]... [OPTION]...",
     "Times standard workloads, stages or a pipeline beside this machine's limits.",
     RP_OPTIONS_BENCH | RP_OPTIONS_ENGINE, false, bench},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_usage(FILE *stream) {
    fprintf(stream, "usage: rigpipe COMMAND [--help] ...\n\n");
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(stream, "  %-11s%s\n", commands[i].name, commands[i].summary);
    fprintf(stream,
            "\nFor example:\n  rigpipe run shots --bayer rggb --bits 12 -o out -p 'demosaic | gamma srgb'\n"
            "\nSee also `man rigpipe`.\n");
}

static int dispatch(int count, char **words) {
    for (int i = 0; count && i < COMMAND_COUNT; i++) {
        if (strcmp(words[0], commands[i].name) == 0)
            return invoke(&commands[i], rp_context_new(), count - 1, words + 1);
        if (count > 1 && asks_for_help(words[0]) && strcmp(words[1], commands[i].name) == 0) {
            print_command_help(&commands[i]);
            return EXIT_DONE;
        }
    }
    if (count && strcmp(words[0], "--version") == 0) {
        printf("rigpipe %s\n", rp_version());
        return EXIT_DONE;
    }
    bool asked = count && asks_for_help(words[0]);
    if (count && !asked)
        print_failure("unknown command '%s'", words[0]);
    print_usage(asked ? stdout : stderr);
    return asked ? EXIT_DONE : EXIT_REFUSED;
}

int main(int argc, char **argv) {
    prepare_process();
    return flush_output(dispatch(argc - 1, argv + 1));
}
