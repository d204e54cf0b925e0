/* Runs a fuzz target as a quick test: its seeds, and the same mutations of them every time. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 5000, MAX_BYTES = 1 << 16 };

static size_t random_below(size_t end) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return end ? (state >> 33) % end : 0;
}

static void replace(rp_text *text, size_t at, size_t removed, const char *added, size_t length,
                    size_t times) {
    rp_text changed = {0};
    rp_text_add(&changed, text->data, at);
    while (times-- > 0 && changed.length + length < MAX_BYTES)
        rp_text_add(&changed, added, length);
    rp_text_add(&changed, text->data + at + removed, text->length - at - removed);
    free(text->data);
    *text = changed;
}

static void replace_next_number(rp_text *text, size_t at) {
    static const char *const extremes[] = {
        "0",     "1",      "-1",         "255",        "256",  "65535", "65536",
        "1e-45", "262145", "2147483648", "4294967297", "1e39", "1e308", "18446744073709551617"};
    const char *number = extremes[random_below(RP_COUNT(extremes))];
    at += strcspn(text->data + at, "0123456789");
    replace(text, at, strspn(text->data + at, "0123456789."), number, strlen(number), 1);
}

static void mutate(rp_text *text) {
    enum { FLIP, SET, REMOVE, CUT, REPEAT, SPLICE, NUMBER, KINDS };
    size_t at = random_below(text->length), length = random_below(9);
    length = length < text->length - at ? length : text->length - at;
    const rp_text *other = &seeds[random_below(seed_count)];
    size_t from = random_below(other->length);
    switch (random_below(KINDS)) {
    case FLIP:
        replace(text, at, length > 0, &(char){(char)(text->data[at] ^ 1 << random_below(8))}, 1, 1);
        break;
    case SET:
        replace(text, at, length > 0, &(char){(char)random_below(256)}, 1, 1);
        break;
    case REMOVE:
        replace(text, at, length, "", 0, 0);
        break;
    case CUT:
        replace(text, at, text->length - at, "", 0, 0);
        break;
    case REPEAT:
        replace(text, at, 0, text->data + at, length, (size_t)1 << random_below(9));
        break;
    case SPLICE:
        replace(text, at, length, other->data + from, random_below(other->length - from + 1), 1);
        break;
    default:
        replace_next_number(text, at);
    }
}

int main(int count, char **arguments) {
    int64_t rounds = DEFAULT_ROUNDS, accepted = 0;
    if (count > 2 || (count == 2 && !rp_parse_integer(arguments[1], &rounds))) {
        fprintf(stderr, "usage: %s [ROUNDS]\n", arguments[0]);
        return 2;
    }
    start_harness();
    if (!seed_count) {
        puts("skipped: this build lacks a library that the parser needs");
        return 77;
    }
    for (int i = 0; i < seed_count; i++)
        require(run_input(seeds[i].data, seeds[i].length), "seed %d is refused: %s", i, last_refusal.message);
    for (int64_t round = 0; round < rounds; round++) {
        const rp_text *seed = &seeds[round % seed_count];
        rp_text input = {0};
        rp_text_add(&input, seed->data, seed->length);
        for (size_t changes = 1 + random_below(3); changes > 0; changes--)
            mutate(&input);
        accepted += run_input(input.data, input.length);
        free(input.data);
    }
    printf("%d seeds; %ld of %ld mutations accepted\n", seed_count, (long)accepted, (long)rounds);
    require(accepted > 0 && accepted < rounds, "the mutations do not reach both outcomes");
    return 0;
}
