#include "cli.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 8192 };

static bool bar_is_shown, is_holding;
static char held_failure[LONGEST_MESSAGE];

void hold_messages(void) {
    is_holding = true;
}

const char *release_messages(void) {
    is_holding = false;
    return held_failure;
}

static void clear_progress(void) {
    if (bar_is_shown)
        fputs("\r\033[K", stderr);
    bar_is_shown = false;
}

/* A file's name must not steer the terminal. */
static void print_printable(const char *text, FILE *stream) {
    char *printable = rp_printable(text);
    fputs(printable ? printable : "out of memory", stream);
    free(printable);
}

void print_message(void *unused, int level, const char *message) {
    (void)unused;
    if (is_holding && level == RP_FAILURE)
        snprintf(held_failure, sizeof held_failure, "%s", message);
    if (is_holding)
        return;
    clear_progress();
    fprintf(stderr, "rigpipe: %s", level == RP_FAILURE ? "error: " : level == RP_WARNING ? "warning: " : "");
    print_printable(message, stderr);
    fputc('\n', stderr);
}

void print_answer(const char *text, bool is_json) {
    if (is_json && !isatty(STDOUT_FILENO))
        fputs(text, stdout);
    else
        print_printable(text, stdout);
}

void print_failure(const char *format, ...) {
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_message(NULL, RP_FAILURE, message);
}

static int terminal_width(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void show_line(const char *line) {
    fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, line);
    fflush(stderr);
    bar_is_shown = true;
}

/* The rate is that of the last few seconds, as a week's average would hide what happens now. */
static void show_endless_progress(const rp_counts *counts) {
    static rp_counts older, newer;
    if (counts->seconds - newer.seconds >= 2) {
        older = newer;
        newer = *counts;
    }
    long seconds = (long)counts->seconds;
    char line[256];
    int used = snprintf(line, sizeof line,
                        "%ld:%02ld:%02ld, %" PRId64 " sets, %.1f sets/s, %" PRId64 " incomplete, %" PRId64
                        " frames dropped",
                        seconds / 3600, seconds / 60 % 60, seconds % 60, counts->sets,
                        (double)(counts->sets - older.sets) / (counts->seconds - older.seconds),
                        counts->incomplete_sets, counts->frames_dropped);
    if (counts->cameras_missing)
        snprintf(line + used, sizeof line - used, ", cameras missing: %" PRId64, counts->cameras_missing);
    show_line(line);
}

static void show_bar(const rp_counts *counts) {
    enum { CELLS = 24 };
    double share = (double)counts->sets / (double)counts->sets_expected;
    char bar[CELLS + 1] = "", line[160];
    for (int i = 0; i < CELLS; i++)
        bar[i] = i < (int)(share * CELLS) ? '#' : '-';
    int used = snprintf(line, sizeof line, "[%s] %" PRId64 "/%" PRId64 " sets", bar, counts->sets,
                        counts->sets_expected);
    if (counts->sets > counts->sets_resumed) {
        double rate = (double)(counts->sets - counts->sets_resumed) / counts->seconds;
        double left = (double)(counts->sets_expected - counts->sets) / rate;
        long seconds = left < 1e9 ? (long)(left + 0.5) : 1000000000;
        snprintf(line + used, sizeof line - used, ", %.1f sets/s, %ld:%02ld:%02ld left", rate, seconds / 3600,
                 seconds / 60 % 60, seconds % 60);
    }
    show_line(line);
}

void show_progress(const rp_counts *counts) {
    if (isatty(STDERR_FILENO) && counts->sets_expected)
        (counts->sets_expected < 0 ? show_endless_progress : show_bar)(counts);
}
