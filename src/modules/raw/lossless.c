#include "modules/raw/lossless.h"

#include <endian.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOSSLESS_FRAME = 0xc3,
    TABLES = 0xc4,
    LAST_FRAME = 0xcf,
    RESTART = 0xd0,
    SCAN = 0xda,
    INTERVAL = 0xdd
};
enum { MOST_COMPONENTS = 4, LONGEST_CODE = 16, QUICK_BITS = 10 };

/* A difference is a Huffman code for its size in bits, and then those bits. */
typedef struct code {
    uint8_t length; /* of both; 0 if there is no such code */
    uint8_t size;
} code;

typedef struct huffman {
    const uint8_t *counts; /* by length, followed by the sizes; NULL if the file has no such table */
    code quick[1 << QUICK_BITS];
} huffman;

typedef struct header {
    int precision, rows, columns, components;
    int predictor, restart_interval;
    huffman tables[MOST_COMPONENTS];
    const huffman *table_of[MOST_COMPONENTS];
} header;

static int fail(rp_error *error) {
    return rp_fail(error, RP_ERROR_DATA, "its JPEG data is damaged or truncated");
}

static int word_at(const uint8_t *bytes) {
    return bytes[0] << 8 | bytes[1];
}

/* The size 16 stands for one difference, and so needs no bits. */
static code make_code(int length, int size) {
    return (code){(uint8_t)(length + size % 16), (uint8_t)size};
}

/* Returns the bytes that it takes, or 0 if it is damaged. */
static int read_table(const uint8_t *bytes, int left, header *head) {
    if (left <= LONGEST_CODE || *bytes >= MOST_COMPONENTS)
        return 0;
    huffman *table = &head->tables[*bytes];
    *table = (huffman){.counts = bytes + 1};
    int used = 1 + LONGEST_CODE;
    for (unsigned length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2) {
        for (int i = 0; i < bytes[length]; i++, next++, used++) {
            if (used == left || bytes[used] > 16 || next >> length)
                return 0;
            for (unsigned rest = 0; length <= QUICK_BITS && rest < 1u << (QUICK_BITS - length); rest++)
                table->quick[next << (QUICK_BITS - length) | rest] = make_code((int)length, bytes[used]);
        }
    }
    return used;
}

static int read_frame(const uint8_t *bytes, int size, header *head, rp_error *error) {
    if (size < 6 || size < 6 + 3 * bytes[5] || bytes[0] < 2 || bytes[0] > 16 || bytes[5] > MOST_COMPONENTS)
        return fail(error);
    head->precision = bytes[0];
    head->rows = word_at(bytes + 1);
    head->columns = word_at(bytes + 3);
    head->components = bytes[5];
    for (int i = 0; i < head->components; i++)
        if (bytes[7 + 3 * i] != 0x11) /* subsampled */
            return RP_AGAIN;
    return RP_OK;
}

static int read_scan(const uint8_t *bytes, int size, header *head, rp_error *error) {
    const int count = head->components;
    if (!count || !head->rows || !head->columns || size < 4 + 2 * count)
        return fail(error);
    if (*bytes != count || bytes[3 + 2 * count] || head->restart_interval % head->columns)
        return RP_AGAIN; /* it has a scan for each component, a point transform, or restarts within rows */
    for (int i = 0; i < count; i++) {
        int table = bytes[2 + 2 * i] >> 4;
        if (table >= MOST_COMPONENTS || !head->tables[table].counts)
            return fail(error);
        head->table_of[i] = &head->tables[table];
    }
    head->predictor = bytes[1 + 2 * count];
    return head->predictor >= 1 && head->predictor <= 7 ? RP_OK : fail(error);
}

/* Leaves `at` on the scan's data. */
static int read_header(const uint8_t **at, const uint8_t *end, header *head, rp_error *error) {
    if (end - *at < 2 || word_at(*at) != 0xffd8)
        return fail(error);
    for (*at += 2; end - *at >= 4 && **at == 0xff;) {
        const int marker = (*at)[1], size = word_at(*at + 2) - 2;
        const uint8_t *body = *at + 4;
        if (size < 0 || size > end - body)
            break;
        *at = body + size;
        if (marker == SCAN)
            return read_scan(body, size, head, error);
        if (marker == LOSSLESS_FRAME)
            RP_TRY(read_frame(body, size, head, error));
        else if (marker == INTERVAL && size == 2)
            head->restart_interval = word_at(body);
        else if (marker != TABLES && marker >= 0xc0 && marker <= LAST_FRAME)
            return RP_AGAIN;
        for (int used; marker == TABLES && body < *at; body += used)
            if (!(used = read_table(body, (int)(*at - body), head)))
                return fail(error);
    }
    return fail(error);
}

/* Copies the data up to the next marker, without the zero that follows each 0xff. Returns its size. */
static size_t unstuff(const uint8_t **at, const uint8_t *end, uint8_t *to) {
    size_t size = 0;
    for (;;) {
        const uint8_t *mark = memchr(*at, 0xff, end - *at), *stop = mark ? mark : end;
        memcpy(to + size, *at, stop - *at);
        size += stop - *at;
        *at = stop;
        if (end - stop < 2 || stop[1])
            return size;
        to[size++] = 0xff;
        *at += 2;
    }
}

static code find_long_code(const huffman *table, uint64_t bits) {
    const uint8_t *sizes = table->counts + LONGEST_CODE;
    for (unsigned length = 1, first = 0; length <= LONGEST_CODE; length++) {
        unsigned count = table->counts[length - 1], index = (unsigned)(bits >> (64 - length)) - first;
        if (index < count)
            return make_code((int)length, sizes[index]);
        sizes += count;
        first = 2 * (first + count);
    }
    return (code){0};
}

typedef struct bit_reader {
    const uint8_t *next;
    uint64_t bits; /* from the top */
    unsigned count;
    bool has_failed;
} bit_reader;

static inline int read_difference(bit_reader *in, const huffman *table) {
    uint64_t word;
    memcpy(&word, in->next, sizeof word);
    /* A sample leaves at least 25 bits, so the look-up need not wait for the new ones. */
    code found = table->quick[in->bits >> (64 - QUICK_BITS)];
    in->bits |= be64toh(word) >> in->count;
    in->next += (63 - in->count) / 8;
    in->count |= 56;
    if (__builtin_expect(!found.length, 0)) {
        found = find_long_code(table, in->bits);
        in->has_failed |= !found.length;
    }
    const int mask = (1 << found.size) - 1, stored = (int)(in->bits >> 32 >> (32 - found.length)) & mask;
    in->bits <<= found.length;
    in->count -= found.length;
    return found.size == 16 ? 32768 : stored - (mask & -(stored <= mask / 2));
}

static inline int predict(int predictor, int left, int above, int corner) {
    switch (predictor) {
    case 2:
        return above;
    case 3:
        return corner;
    case 4:
        return left + above - corner;
    case 5:
        return left + ((above - corner) >> 1);
    case 6:
        return above + ((left - corner) >> 1);
    default:
        return (left + above) >> 1;
    }
}

/* `above` is NULL for the first row, and for the first after a restart. */
static void read_row(const header *head, bit_reader *reader, const uint16_t *above, uint16_t *row) {
    bit_reader in = *reader;
    const int step = head->components, count = head->columns * step, predictor = above ? head->predictor : 1;
    for (int i = 0; i < step; i++)
        row[i] = (uint16_t)((above ? above[i] : 1 << (head->precision - 1)) +
                            read_difference(&in, head->table_of[i]));
    for (int i = step, component = 0; i < count; i++) {
        int guess =
            predictor == 1 ? row[i - step] : predict(predictor, row[i - step], above[i], above[i - step]);
        row[i] = (uint16_t)(guess + read_difference(&in, head->table_of[component]));
        component = component + 1 == step ? 0 : component + 1;
    }
    *reader = in;
}

/* The rows between two restarts. Damage seldom leaves the data ending just where they do. */
static bool read_rows(const header *head, const uint8_t *data, size_t size, int rows, uint16_t *row) {
    enum { SPARE_BYTES = 8 };
    const size_t row_samples = (size_t)head->columns * head->components;
    bit_reader in = {.next = data + 7, .count = 56};
    memcpy(&in.bits, data, sizeof in.bits);
    in.bits = be64toh(in.bits);
    size_t used = 0;
    for (int y = 0; y < rows; y++, row += row_samples) {
        read_row(head, &in, y ? row - row_samples : NULL, row);
        used = in.next - data - in.count / 8;
        if (in.has_failed || used > size)
            return false;
    }
    for (size_t i = used + SPARE_BYTES; i < size; i++)
        if (data[i])
            return false;
    return true;
}

int rp_decode_lossless_jpeg(const uint8_t *bytes, size_t size, uint16_t **samples, size_t *count,
                            rp_error *error) {
    const uint8_t *at = bytes, *end = bytes + size;
    header head = {0};
    RP_TRY(read_header(&at, end, &head, error));
    const size_t row_samples = (size_t)head.columns * head.components;
    *count = row_samples * head.rows;
    if (*count / 8 > size) /* each takes a bit at least */
        return fail(error);
    /* The end is checked after each row, which may read 4 bytes a sample beyond it. */
    uint8_t *data = calloc(size + 4 * row_samples + 32, 1);
    *samples = calloc(*count, sizeof **samples);
    int status = data && *samples ? RP_OK : rp_fail_memory(error);
    const int interval = head.restart_interval ? head.restart_interval / head.columns : head.rows;
    for (int y = 0; status == RP_OK && y < head.rows; y += interval) {
        bool is_placed = !y || (end - at >= 2 && at[1] == RESTART + (y / interval - 1) % 8);
        at += y && is_placed ? 2 : 0;
        if (!is_placed ||
            !read_rows(&head, data, unstuff(&at, end, data),
                       head.rows - y < interval ? head.rows - y : interval, *samples + y * row_samples))
            status = fail(error);
    }
    free(data);
    return status;
}
