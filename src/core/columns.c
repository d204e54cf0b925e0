#include "core/columns.h"

#include "core/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TYPES "i32|u32|f32|i64|u64|f64"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static int parse_column(const char *text, size_t length, rp_column *column, rp_error *error) {
    size_t name_length = strspn(text, LETTERS) ? strspn(text, LETTERS "0123456789") : 0;
    char type_name[4] = "";
    if (length == name_length + 4 && text[name_length] == ':')
        memcpy(type_name, text + name_length + 1, 3);
    int type = *type_name ? rp_choice_index(TYPES, type_name) : -1;
    if (!name_length || name_length >= sizeof column->name || type < 0)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "the column '%.*s' is not NAME:TYPE, with a C name of up to %d characters and one of " TYPES,
            length < 80 ? (int)length : 80, text, RP_COLUMN_NAME_SIZE - 1);
    memcpy(column->name, text, name_length);
    column->type = type;
    return RP_OK;
}

static int check_name_is_new(const rp_columns *columns, const char *name, rp_error *error) {
    int taken = strcmp(name, "frame") == 0 || strcmp(name, "camera") == 0;
    for (int i = 0; i < columns->count; i++)
        taken |= strcmp(columns->all[i].name, name) == 0;
    return taken
               ? rp_fail(error, RP_ERROR_INVALID, "there is a column '%s' already; choose another name", name)
               : RP_OK;
}

int rp_columns_parse(const char *text, rp_columns *columns, rp_error *error) {
    *columns = (rp_columns){0};
    size_t widest = 4, spelt = 0;
    for (bool more = true; more; columns->count++) {
        if (columns->count == RP_MAX_COLUMNS)
            return rp_fail(error, RP_ERROR_INVALID, "the columns are beyond the limit of %d", RP_MAX_COLUMNS);
        rp_column *column = &columns->all[columns->count];
        size_t length = strcspn(text, ",");
        RP_TRY(parse_column(text, length, column, error));
        RP_TRY(check_name_is_new(columns, column->name, error));
        size_t size = column->type < RP_FIELD_I64 ? 4 : 8;
        widest = size > widest ? size : widest;
        column->offset = columns->record_size + columns->record_size % size;
        columns->record_size = column->offset + size;
        spelt += snprintf(columns->text + spelt, sizeof columns->text - spelt, "%s%s:%.3s", spelt ? "," : "",
                          column->name, &TYPES[(size_t)4 * column->type]);
        more = text[length] != '\0';
        text += length + more;
    }
    columns->record_size += columns->record_size % widest;
    return RP_OK;
}

rp_field rp_read_field(const rp_column *column, const void *record) {
    const void *at = (const char *)record + column->offset;
    switch (column->type) {
    case RP_FIELD_I32:
        return (rp_field){.whole = *(const int32_t *)at};
    case RP_FIELD_U32:
        return (rp_field){.natural = *(const uint32_t *)at};
    case RP_FIELD_F32:
        return (rp_field){.real = *(const float *)at};
    case RP_FIELD_I64:
        return (rp_field){.whole = *(const long long *)at};
    case RP_FIELD_U64:
        return (rp_field){.natural = *(const unsigned long long *)at};
    default:
        return (rp_field){.real = *(const double *)at};
    }
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* NaN comes last. */
static int compare_records(const void *first, const void *second, void *user) {
    const rp_columns *columns = user;
    int order = 0;
    for (int i = 0; !order && i < columns->count; i++) {
        rp_field a = rp_read_field(&columns->all[i], first), b = rp_read_field(&columns->all[i], second);
        order = ORDER(a.whole, b.whole) + ORDER(a.natural, b.natural) + ORDER(a.real, b.real) +
                ORDER(isnan(a.real) != 0, isnan(b.real) != 0);
    }
    return order;
}

void rp_list_sort(rp_list *list, const rp_columns *columns) {
    qsort_r(list + 1, rp_list_kept(list), columns->record_size, compare_records, (void *)columns);
}
