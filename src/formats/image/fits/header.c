#include "formats/image/fits/header.h"

#include "formats/image/rows.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { KEY_BYTES = 8, VALUE_BYTES = RP_FITS_CARD - KEY_BYTES - 1, LARGEST_HEADER = 16 << 20 };

static bool has_key(const char *card, const char *key, size_t length) {
    if (rp_lower(*card) != rp_lower(*key) || length > KEY_BYTES || strncasecmp(card, key, length) != 0)
        return false;
    while (length < KEY_BYTES && (card[length] == ' ' || !card[length]))
        length++;
    return length == KEY_BYTES;
}

int rp_fits_read_header(int descriptor, int64_t offset, rp_fits_header *header, rp_error *error) {
    header->cards.length = 0;
    header->end = offset;
    while (header->cards.length < LARGEST_HEADER) {
        char record[RP_FITS_RECORD];
        RP_TRY(rp_read_exactly(descriptor, header->end, record, sizeof record, error));
        header->end += RP_FITS_RECORD;
        size_t size = 0;
        while (size < sizeof record && !has_key(record + size, "END", 3))
            size += RP_FITS_CARD;
        rp_text_add(&header->cards, record, size);
        if (header->cards.failed)
            return rp_fail_memory(error);
        if (size < sizeof record)
            return RP_OK;
    }
    return rp_fail(error, RP_ERROR_DATA, "damaged FITS: a header has no end within %d MiB",
                   LARGEST_HEADER >> 20);
}

void rp_fits_header_free(rp_fits_header *header) {
    free(header->cards.data);
}

/* Copies what follows the card's equals sign, and gives where its value starts. */
static const char *find_value(const rp_fits_header *header, const char *key, char value[VALUE_BYTES + 1]) {
    size_t length = strlen(key);
    *value = '\0';
    for (size_t at = 0; at < header->cards.length && !*value; at += RP_FITS_CARD) {
        const char *card = header->cards.data + at;
        if (card[KEY_BYTES] == '=' && has_key(card, key, length))
            snprintf(value, VALUE_BYTES + 1, "%.*s", VALUE_BYTES, card + KEY_BYTES + 1);
    }
    return value + strspn(value, " ");
}

static bool trim(char *text, size_t length) {
    while (length && text[length - 1] == ' ')
        length--;
    text[length] = '\0';
    return length;
}

bool rp_fits_text(const rp_fits_header *header, const char *key, char text[RP_FITS_TEXT_SIZE]) {
    char value[VALUE_BYTES + 1];
    const char *at = find_value(header, key, value);
    bool is_quoted = *at == '\'';
    size_t length = 0;
    for (at += is_quoted; *at && length < RP_FITS_TEXT_SIZE - 1; at++) {
        if (is_quoted ? *at == '\'' && *++at != '\'' : *at == ' ' || *at == '/')
            break;
        text[length++] = *at;
    }
    return trim(text, length);
}

void rp_fits_comment(const rp_fits_header *header, const char *key, char text[RP_FITS_TEXT_SIZE]) {
    char value[VALUE_BYTES + 1];
    const char *slash = strchr(find_value(header, key, value), '/');
    snprintf(text, RP_FITS_TEXT_SIZE, "%s", slash ? slash + 1 + strspn(slash + 1, " ") : "");
}

double rp_fits_number(const rp_fits_header *header, const char *key, double otherwise) {
    char text[RP_FITS_TEXT_SIZE];
    rp_fits_text(header, key, text);
    char *exponent = strpbrk(text, "Dd"); /* as Fortran writes doubles */
    if (exponent)
        *exponent = 'E';
    double value;
    return rp_parse_number(text + strspn(text, " "), &value) ? value : otherwise;
}

int64_t rp_fits_integer(const rp_fits_header *header, const char *key, int64_t otherwise) {
    char text[RP_FITS_TEXT_SIZE];
    int64_t value;
    if (rp_fits_text(header, key, text) && rp_parse_integer(text, &value))
        return value;
    double real = rp_fits_number(header, key, NAN);
    return real == floor(real) && fabs(real) < 0x1p53 ? (int64_t)real : otherwise;
}

rp_fits_key rp_fits_nth(const char *stem, int number) {
    rp_fits_key key;
    snprintf(key.text, sizeof key.text, "%s%d", stem, number);
    return key;
}
