/* The fields of a list's records, from a text such as "x:f32,y:f32,id:i32". They lie as in a C struct. */
#ifndef RP_CORE_COLUMNS_H
#define RP_CORE_COLUMNS_H

#include "core/error.h"

#include <rigpipe/lists.h>

#include <stddef.h>
#include <stdint.h>

enum { RP_MAX_COLUMNS = 32, RP_COLUMN_NAME_SIZE = 32 };

typedef enum rp_field_type {
    RP_FIELD_I32,
    RP_FIELD_U32,
    RP_FIELD_F32,
    RP_FIELD_I64,
    RP_FIELD_U64,
    RP_FIELD_F64
} rp_field_type;

typedef struct rp_column {
    char name[RP_COLUMN_NAME_SIZE]; /* a C identifier */
    rp_field_type type;
    size_t offset;
} rp_column;

typedef struct rp_columns {
    int count;
    size_t record_size;
    rp_column all[RP_MAX_COLUMNS];
    char text[RP_MAX_COLUMNS * (RP_COLUMN_NAME_SIZE + 4)]; /* in its plain spelling */
} rp_columns;

int rp_columns_parse(const char *text, rp_columns *columns, rp_error *error);

/* A field at its full width; the column's type says which member it is. */
typedef struct rp_field {
    int64_t whole;
    uint64_t natural;
    double real;
} rp_field;
rp_field rp_read_field(const rp_column *column, const void *record);

static inline size_t rp_list_kept(const rp_list *list) {
    return list->found < list->capacity ? list->found : list->capacity;
}

/* By the first column, then the second, and so on. */
void rp_list_sort(rp_list *list, const rp_columns *columns);

#endif
