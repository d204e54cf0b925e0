#include "formats/text/sheet.h"

#include <ctype.h>
#include <string.h>

static const char digits[] = "0123456789";

/* The first of `marks` outside double quotes, or the end. */
static char *find_unquoted(char *text, const char *marks) {
    for (bool quoted = false; *text && (quoted || !strchr(marks, *text)); text++)
        quoted ^= *text == '"';
    return text;
}

static char *trim(char *text, const char *marks) {
    text += strspn(text, marks);
    for (char *end = text + strlen(text); end > text && strchr(marks, end[-1]); end--)
        end[-1] = '\0';
    return text;
}

static char choose_separator(char *row, char usual) {
    if (usual && *find_unquoted(row, (char[]){usual, '\0'}))
        return usual;
    for (const char *mark = strstr(row, ",\t") ? ";,|" : ";\t,|"; *mark; mark++)
        if (*find_unquoted(row, (char[]){*mark, '\0'}))
            return *mark;
    return ' ';
}

/* Spreadsheet errors such as #N/A also start with '#', but are no comments. */
static bool starts_comment(const char *row) {
    static const char *const failures[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                           "#NUM!",   "#REF!", "#VALUE!"};
    for (int i = 0; *row == '#' && i < RP_COUNT(failures); i++)
        if (strncmp(row, failures[i], strlen(failures[i])) == 0)
            return false;
    return *row == '#';
}

/* U+2212, in numbers copied from a paper or a web page. */
static bool starts_with_minus_sign(const char *text) {
    return strncmp(text, "\xe2\x88\x92", 3) == 0;
}

/* Whether a number starts here that reads like 12,345, with `mark` for the comma. */
static bool might_group_thousands(const char *field, char mark) {
    field += starts_with_minus_sign(field) ? 3 : *field == '-' || *field == '+';
    size_t whole = strspn(field, digits);
    return whole >= 1 && whole <= 3 && *field != '0' && field[whole] == mark &&
           strspn(field + whole + 1, digits) == 3 && strchr(" \t;\"\n", field[whole + 4]);
}

/* Whether a row of numbers between semicolons or tabs has one like 0,5, whose mark can only be decimal. */
static bool shows_decimal(const char *text, char mark) {
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = text + strcspn(text, "\n");
        if (text + strspn(text, " \t;\"+-.,eE0123456789") != end || text + strcspn(text, ";\t\n") == end)
            continue;
        for (const char *at = text; at < end; at += strcspn(at, " \t;\"\n") + 1) {
            const char *found = at + strspn(at, "+-0123456789");
            size_t places = *found == mark ? strspn(found + 1, digits) : 0;
            if (places && !(found[1 + places] == '.' || found[1 + places] == ',') &&
                !might_group_thousands(at, mark))
                return true;
        }
    }
    return false;
}

static char find_decimal_mark(const char *text) {
    bool point = shows_decimal(text, '.'), comma = shows_decimal(text, ',');
    return (char)(point == comma ? '\0' : point ? '.' : ',');
}

bool rp_sheet_next_row(rp_sheet *sheet) {
    if (sheet->rest && !sheet->line && strpbrk(sheet->rest, ";\t"))
        sheet->decimal = find_decimal_mark(sheet->rest);
    while (sheet->rest) {
        char *row = trim(strsep(&sheet->rest, "\n"), " ");
        sheet->line++;
        sheet->is_comment = starts_comment(row + strspn(row, "\t"));
        row += sheet->is_comment ? strspn(row, "# \t") : 0;
        char *end = strstr(row, " # ");
        for (end = end ? end : row + strlen(row); end > row && isblank((unsigned char)end[-1]); end--)
            continue;
        *end = '\0';
        /* A lone "" is how a table of one column writes a missing value. */
        if (row[strspn(row, " \t,;|\"")] || (!sheet->is_comment && strcmp(row, "\"\"") == 0)) {
            sheet->row = row;
            sheet->separator = choose_separator(row, sheet->usual);
            /* Tabs among spaces line numbers up; they do not mark empty cells. */
            if (sheet->separator == '\t' && !row[strspn(row, " \t+-.eE0123456789")] && strchr(row, ' '))
                sheet->separator = ' ';
            return true;
        }
    }
    return false;
}

char *rp_sheet_next_field(rp_sheet *sheet) {
    char *field = sheet->row;
    if (!field)
        return NULL;
    bool spaced = sheet->separator == ' ';
    field += spaced ? strspn(field, " \t") : 0;
    char *end = find_unquoted(field, (char[]){sheet->separator, spaced ? '\t' : '\0', '\0'});
    sheet->row = *end ? end + 1 : NULL;
    *end = '\0';
    return trim(field, " \t\"");
}

int rp_sheet_count_fields(const rp_sheet *sheet) {
    const char marks[] = {sheet->separator, sheet->separator == ' ' ? '\t' : '\0', '\0'};
    int count = 0;
    for (char *field = sheet->row, *end; field; field = *end ? end + 1 : NULL) {
        end = find_unquoted(field, marks);
        for (; field < end && strchr(" \t\"", *field); field++)
            continue;
        count += field < end;
    }
    return count;
}

static bool starts_with_wide_digit(const char *text) {
    return strncmp(text, "\xef\xbc", 2) == 0 && (uint8_t)text[2] >= 0x90 && (uint8_t)text[2] <= 0x99;
}

bool rp_sheet_row_is_words(const rp_sheet *sheet) {
    const char *start = sheet->row + strspn(sheet->row, " \t,;|\"");
    char word[8];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(start, " \t,;|\""), start);
    if (strchr("+-.#", *start) || isdigit((unsigned char)*start) || starts_with_wide_digit(start) ||
        starts_with_minus_sign(start) || rp_choice_index("nan|inf|n/a|na|null|none|?", word) >= 0)
        return false;
    /* One stray letter among numbers is a slip in the data, which must not vanish as a title. */
    return !strpbrk(start, digits) || start[1 + strspn(start + 1, " \t,;|\"+-.0123456789")];
}

int rp_sheet_number(const rp_sheet *sheet, const char *field, double *value, rp_error *error) {
    /* Where semicolons separate the fields, 1.000 may well be a thousand. */
    if ((sheet->decimal != ',' && might_group_thousands(field, ',')) ||
        (sheet->decimal != '.' && sheet->separator == ';' && might_group_thousands(field, '.')))
        return rp_fail_line(error, sheet->line,
                            "the mark in '%s' could be for decimals or thousands; remove it, or if it is for "
                            "decimals, add a 0 at the end",
                            field);
    char plain[128];
    bool typeset = starts_with_minus_sign(field);
    bool fits = snprintf(plain, sizeof plain, "%s%s", typeset ? "-" : "", field + (typeset ? 3 : 0)) <
                (int)sizeof plain;
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    if (!fits || !rp_parse_number(plain, value))
        return rp_fail_line(error, sheet->line, "'%.60s' is not a finite number; write one such as 12 or 0.5",
                            field);
    return RP_OK;
}

rp_header rp_sheet_read_header(rp_sheet *sheet, const char *const *roles, int count) {
    rp_header header = {.line = sheet->line, .may_be_prose = sheet->is_comment || sheet->separator == ' '};
    for (int role = 0; role < RP_MAX_ROLES; role++)
        header.columns[role] = -1;
    const char *field;
    for (int index = 0; (field = rp_sheet_next_field(sheet)); index++) {
        header.fields += *field != '\0';
        for (int role = 0; role < count; role++) {
            int rank = rp_choice_index(roles[role], field);
            header.known += rank >= 0;
            if (rank == 0 || (rank > 0 && header.columns[role] < 0))
                header.columns[role] = index;
        }
    }
    if (header.known >= 2 && !header.may_be_prose)
        sheet->usual = sheet->separator;
    return header;
}

static bool is_surely_header(const rp_header *header) {
    return header->known && (!header->may_be_prose || header->known == header->fields);
}

bool rp_header_outranks(const rp_header *later, const rp_header *earlier) {
    return is_surely_header(later) || (later->known && !is_surely_header(earlier));
}

bool rp_header_fits(const rp_header *header, const rp_sheet *sheet) {
    return is_surely_header(header) || (header->known && header->fields == rp_sheet_count_fields(sheet));
}

bool rp_sheet_row_is_preamble(const rp_sheet *sheet, const rp_header *header) {
    /* Below a header, a row may well begin with a note. Only a row of units has no digit. */
    bool headed = header->known >= 2 && rp_header_fits(header, sheet) && strpbrk(sheet->row, digits);
    return sheet->is_comment || (rp_sheet_row_is_words(sheet) && !headed);
}
