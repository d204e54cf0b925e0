#include "formats/image/npy.h"

#include "formats/text/data_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIGNATURE "\x93NUMPY"

enum { SIGNATURE_BYTES = 6, MAX_HEADER_BYTES = 65535, MAX_GRID_VALUES = 1 << 24 };

static bool read_signature(FILE *stream) {
    char start[SIGNATURE_BYTES];
    return fread(start, sizeof start, 1, stream) == 1 && memcmp(start, SIGNATURE, sizeof start) == 0;
}

bool rp_npy_starts_at(FILE *stream, int64_t offset) {
    char start[SIGNATURE_BYTES];
    ssize_t size = pread(fileno(stream), start, sizeof start, offset);
    return size > 0 && memcmp(start, SIGNATURE, size) == 0;
}

bool rp_is_npy_file(const char *path) {
    FILE *stream;
    int64_t size;
    rp_error ignored;
    if (rp_open_data_file(path, &stream, &size, &ignored) != RP_OK)
        return false;
    bool found = read_signature(stream);
    fclose(stream);
    return found;
}

rp_npy_shape_name rp_npy_describe(const rp_npy_shape *shape) {
    rp_npy_shape_name name = {"a lone number"};
    size_t used = 0;
    for (int i = 0; i < shape->rank; i++)
        used += snprintf(name.text + used, sizeof name.text - used, "%s%zu", i ? " x " : "", shape->sides[i]);
    return name;
}

static int fail_damaged(const char *part, rp_error *error) {
    return rp_fail(error, RP_ERROR_DATA, "its %s is truncated or damaged; save it again with numpy.save",
                   part);
}

/* What follows a key of the header, which is a Python dictionary; "" without the key. */
static const char *value_of(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static int parse_type(const char *type, rp_npy_header *header, rp_error *error) {
    int length = (int)strcspn(type, "'\"");
    if (length == 3 && strchr("<>|=", *type) && strchr("1248", type[2])) {
        header->type = (rp_number_type){type[1], type[2] - '0', *type == '>'};
        if (rp_number_unpacker(header->type))
            return RP_OK;
    }
    if (length >= 2 && type[1] == 'O')
        return rp_fail(
            error, RP_ERROR_UNSUPPORTED,
            "its type '%.2s' means pickled Python objects, which are never loaded; save an array of numbers",
            type);
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "its type '%.*s' is not a plain integer or float; save array.astype(float) instead",
                   length < 20 ? length : 20, type);
}

static int parse_shape(const char *text, rp_npy_shape *shape, rp_error *error) {
    *shape = (rp_npy_shape){.count = 1};
    if (*text++ != '(')
        return fail_damaged("shape", error);
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        if (shape->rank == RP_NPY_MAX_RANK)
            return rp_fail(error, RP_ERROR_UNSUPPORTED, "it has over %d dimensions; reshape it",
                           RP_NPY_MAX_RANK);
        char *end;
        size_t side = strtoull(text, &end, 10);
        if (end == text || *text == '-' || __builtin_mul_overflow(shape->count, side, &shape->count))
            return fail_damaged("shape", error);
        shape->sides[shape->rank++] = side;
        text = end;
    }
    return RP_OK;
}

int rp_npy_read_header(FILE *stream, rp_npy_header *header, rp_error *error) {
    uint8_t version[2], length_bytes[4];
    if (!read_signature(stream))
        return rp_fail(error, RP_ERROR_INVALID, "this is not a .npy file; save one array with numpy.save");
    if (fread(version, sizeof version, 1, stream) != 1)
        return fail_damaged("header", error);
    if (version[0] < 1 || version[0] > 3)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, ".npy version %d is not supported; save it as 1, 2 or 3",
                       version[0]);
    size_t width = version[0] == 1 ? 2 : 4;
    size_t length =
        fread(length_bytes, width, 1, stream) == 1 ? rp_unsigned_at(length_bytes, width, false) : 0;
    char text[MAX_HEADER_BYTES + 1];
    if (!length || length > MAX_HEADER_BYTES || fread(text, length, 1, stream) != 1)
        return fail_damaged("header", error);
    text[length] = '\0';
    const char *order = value_of(text, "fortran_order");
    if (*order != 'T' && *order != 'F')
        return fail_damaged("header", error);
    header->fortran_order = *order == 'T';
    RP_TRY(parse_type(value_of(text, "descr"), header, error));
    return parse_shape(value_of(text, "shape"), &header->shape, error);
}

bool rp_npy_is_table(const char *path) {
    enum { LARGEST_MATRIX = 4 * 4 };
    FILE *stream;
    int64_t size;
    rp_error ignored;
    rp_npy_header header;
    if (rp_open_data_file(path, &stream, &size, &ignored) != RP_OK)
        return false;
    bool is_read = rp_npy_read_header(stream, &header, &ignored) == RP_OK;
    fclose(stream);
    return is_read && (header.shape.rank < 2 || (header.shape.count <= LARGEST_MATRIX &&
                                                 header.type.kind == 'f' && header.type.bytes == 8));
}

static size_t c_position(const rp_npy_shape *shape, size_t fortran_position) {
    size_t position = 0;
    for (int i = 0; i < shape->rank; i++) {
        position = position * shape->sides[i] + fortran_position % shape->sides[i];
        fortran_position /= shape->sides[i];
    }
    return position;
}

static int read_values(FILE *stream, const rp_npy_header *header, bool as_floats, void *values,
                       rp_error *error) {
    enum { BLOCK = 4096 };
    uint8_t block[BLOCK * sizeof(double)];
    for (size_t done = 0; done < header->shape.count; done += BLOCK) {
        size_t count = header->shape.count - done < BLOCK ? header->shape.count - done : BLOCK;
        if (fread(block, header->type.bytes, count, stream) != count)
            return fail_damaged("data", error);
        for (size_t i = 0; i < count; i++) {
            size_t position = header->fortran_order ? c_position(&header->shape, done + i) : done + i;
            double value = rp_number_value(header->type, block + i * header->type.bytes);
            if (as_floats)
                ((float *)values)[position] = (float)value;
            else
                ((double *)values)[position] = value;
        }
    }
    return RP_OK;
}

static int read_stream(FILE *stream, int64_t size, size_t limit, bool as_floats, rp_npy_shape *shape,
                       void **values, rp_error *error) {
    rp_npy_header header;
    RP_TRY(rp_npy_read_header(stream, &header, error));
    *shape = header.shape;
    if (shape->count > limit)
        return rp_fail(error, RP_ERROR_INVALID,
                       "its shape is %s, but at most %zu values fit here; check the path",
                       rp_npy_describe(shape).text, limit);
    if (shape->count > (size - ftello(stream)) / header.type.bytes)
        return fail_damaged("data", error);
    if (rp_npy_starts_at(stream, ftello(stream) + (int64_t)(shape->count * header.type.bytes)))
        return rp_fail(error, RP_ERROR_INVALID, "it holds several arrays, one after another; save just one");
    *values = calloc(shape->count + 1, as_floats ? sizeof(float) : sizeof(double));
    return *values ? read_values(stream, &header, as_floats, *values, error) : rp_fail_memory(error);
}

/* The message has no path. */
static void *read_array(const char *path, size_t limit, bool as_floats, rp_npy_shape *shape, int *status,
                        rp_error *error) {
    FILE *stream;
    int64_t size;
    void *values = NULL;
    *status = rp_open_data_file(path, &stream, &size, error);
    if (*status != RP_OK)
        return NULL;
    *status = read_stream(stream, size, limit, as_floats, shape, &values, error);
    fclose(stream);
    if (*status == RP_OK)
        return values;
    free(values);
    return NULL;
}

int rp_npy_read_floats(const char *path, size_t limit, rp_npy_shape *shape, float **values, rp_error *error) {
    int status;
    *values = read_array(path, limit, true, shape, &status, error);
    return rp_name_file(path, status, error);
}

int rp_grid_read_npy(const char *path, rp_grid *grid, rp_error *error) {
    int status, long_sides = 0;
    rp_npy_shape shape;
    grid->values = read_array(path, MAX_GRID_VALUES, false, &shape, &status, error);
    if (!grid->values)
        return status;
    grid->rows = grid->columns = 1;
    for (int i = 0; i < shape.rank; i++)
        if (shape.sides[i] != 1)
            *(long_sides++ ? &grid->columns : &grid->rows) = shape.sides[i];
    if (long_sides > 2 || !shape.count)
        return rp_fail(error, RP_ERROR_INVALID, "its shape is %s; save a list or a matrix",
                       rp_npy_describe(&shape).text);
    for (size_t i = 0; i < shape.count; i++)
        if (!isfinite(grid->values[i]))
            return rp_fail(error, RP_ERROR_INVALID, "value %zu is not finite; compute the array again",
                           i + 1);
    return RP_OK;
}
