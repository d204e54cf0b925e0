#include "formats/text/csv.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void rp_csv_add_header(rp_text *text, const rp_columns *columns) {
    rp_text_print(text, "frame,camera");
    for (int i = 0; i < columns->count; i++)
        rp_text_print(text, ",%s", columns->all[i].name);
    rp_text_print(text, "\n");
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
    add_name(&lead, frame);
    rp_text_add(&lead, ",", 1);
    add_name(&lead, camera);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    text->failed |= lead.failed || !plain;
    locale_t before = uselocale(plain);
    for (size_t row = 0; !text->failed && row < rp_list_kept(list); row++) {
        rp_text_add(text, lead.data, lead.length);
        for (int i = 0; i < columns->count; i++)
            add_field(text, &columns->all[i], (const char *)(list + 1) + row * columns->record_size);
        rp_text_add(text, "\n", 1);
    }
    uselocale(before);
    if (plain)
        freelocale(plain);
    free(lead.data);
}
