#include "formats/text/csv.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SET_COLUMN "set"

void rp_csv_add_header(rp_text *text, const rp_columns *columns, rp_csv_origin origin) {
    rp_text_print(text, origin == RP_CSV_SET ? SET_COLUMN : "frame,camera");
    for (int i = 0; i < columns->count; i++)
        rp_text_print(text, ",%s", columns->all[i].name);
    rp_text_print(text, "%s\n", origin == RP_CSV_FRAME_AND_SET ? "," SET_COLUMN : "");
}

/* A spreadsheet would run what begins like a formula, also after blanks; an apostrophe prevents that. */
static void add_name(rp_text *text, const char *name) {
    char first = name[strspn(name, " \t\r\n")];
    bool is_formula = first && strchr("=+-@", first), quoted = name[strcspn(name, ",;\"\t\r\n")] != '\0';
    rp_text_print(text, "%s%s", quoted ? "\"" : "", is_formula ? "'" : "");
    for (; *name; name++)
        rp_text_add(text, *name == '"' ? "\"\"" : name, 1 + (*name == '"'));
    rp_text_add(text, "\"", quoted);
}

static void add_field(rp_text *text, const rp_column *column, const void *record) {
    rp_field field = rp_read_field(column, record);
    if (field.natural)
        rp_text_print(text, ",%" PRIu64, field.natural);
    else if (isnan(field.real))
        rp_text_print(text, ",nan");
    else if (fabs(field.real) < 1e15 && field.real == (double)(int64_t)field.real)
        rp_text_print(text, ",%" PRId64, field.whole + (int64_t)field.real);
    else
        rp_text_print(text, ",%.*g", column->type == RP_FIELD_F32 ? 9 : 15, field.real);
}

void rp_csv_add_rows(rp_text *text, const char *frame, const char *camera, const rp_list *list,
                     const rp_columns *columns) {
    rp_text lead = {0};
    if (frame) {
        add_name(&lead, frame);
        rp_text_add(&lead, ",", 1);
        add_name(&lead, camera);
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    text->failed |= lead.failed || !plain;
    locale_t before = uselocale(plain);
    for (size_t row = 0; !text->failed && row < rp_list_kept(list); row++) {
        rp_text_add(text, frame ? lead.data : "", lead.length);
        for (int i = 0; i < columns->count; i++)
            add_field(text, &columns->all[i], (const char *)(list + 1) + row * columns->record_size);
        rp_text_add(text, "\n", 1);
    }
    uselocale(before);
    if (plain)
        freelocale(plain);
    free(lead.data);
}

void rp_csv_add_with_set(rp_text *text, rp_bytes rows, int64_t set, rp_csv_origin origin) {
    char field[24];
    int length = snprintf(field, sizeof field, origin == RP_CSV_SET ? "%" PRId64 : ",%" PRId64, set);
    bool is_quoted = false; /* a name may hold a line break */
    for (size_t start = 0, at = 0; at < rows.size; at++) {
        is_quoted ^= rows.at[at] == '"';
        if (rows.at[at] != '\n' || is_quoted)
            continue;
        rp_text_add(text, field, origin == RP_CSV_SET ? length : 0);
        rp_text_add(text, rows.at + start, at - start);
        rp_text_add(text, field, origin == RP_CSV_FRAME_AND_SET ? length : 0);
        rp_text_add(text, "\n", 1);
        start = at + 1;
    }
}

/* Reads past the last field, and returns what follows it. */
static int skip_set(FILE *file, bool is_header) {
    int letter = getc_unlocked(file);
    for (const char *name = SET_COLUMN; is_header && *name; name++, letter = getc_unlocked(file))
        if (letter != *name)
            return EOF;
    while (!is_header && rp_is_digit(letter))
        letter = getc_unlocked(file);
    return letter;
}

static bool begins_with(FILE *file, FILE *older) {
    bool is_header = true, lacks_set = false;
    for (int expected; (expected = getc_unlocked(older)) != EOF; is_header &= expected != '\n') {
        int found = getc_unlocked(file);
        if (expected == '\n' && found == ',' && (is_header || lacks_set)) {
            lacks_set = true;
            found = skip_set(file, is_header);
        }
        if (found != expected)
            return false;
    }
    return !ferror(older);
}

bool rp_csv_extends(const char *path, const char *older_path) {
    struct stat facts;
    if (stat(older_path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    FILE *file = fopen(path, "rbe"), *older = fopen(older_path, "rbe");
    bool extends = file && older && begins_with(file, older);
    if (file)
        fclose(file);
    if (older)
        fclose(older);
    return extends;
}
