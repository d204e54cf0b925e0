#include "formats/text/xml.h"

#ifdef RP_HAVE_EXPAT

#include "formats/text/encoding.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\n";

typedef struct xml_reader {
    XML_Parser parser;
    rp_document *document;
    rp_node *open[RP_MAX_LEVELS];
    int depth, lines_before;
    size_t length; /* of the first of the joined files, once it has ended */
    rp_text words; /* of the innermost element */
    int status;
    rp_error *error;
} xml_reader;

static int line_of(const xml_reader *reader) {
    return reader->lines_before + (int)XML_GetCurrentLineNumber(reader->parser);
}

static void stop_unless_ok(xml_reader *reader, int status) {
    reader->status = status;
    if (status != RP_OK)
        XML_StopParser(reader->parser, false);
}

static int open_element(xml_reader *reader, const char *name) {
    reader->words.length = 0;
    if (reader->depth == RP_MAX_LEVELS)
        return rp_fail_line(reader->error, line_of(reader),
                            "nested beyond the limit of %d levels; flatten it", RP_MAX_LEVELS);
    if (!reader->depth) {
        reader->open[reader->depth++] = reader->document->root;
        return RP_OK;
    }
    rp_node *parent = reader->open[reader->depth - 1];
    bool is_item = strcmp(name, "_") == 0;
    parent->kind = is_item ? RP_NODE_LIST : RP_NODE_MAPPING;
    return rp_document_add(reader->document, parent, RP_NODE_LIST, is_item ? "" : name, "", line_of(reader),
                           &reader->open[reader->depth++], reader->error);
}

static int close_element(xml_reader *reader) {
    rp_node *node = reader->open[--reader->depth];
    if (!reader->depth) {
        reader->length = XML_GetCurrentByteIndex(reader->parser) + XML_GetCurrentByteCount(reader->parser);
        XML_StopParser(reader->parser, false);
    }
    if (!reader->depth || node->first)
        return RP_OK;
    rp_text_add_zeros(&reader->words, 1);
    if (reader->words.failed)
        return rp_fail_memory(reader->error);
    char *words = reader->words.data + strspn(reader->words.data, blanks);
    RP_TRY(
        rp_document_add_words(reader->document, node, words, *words == '"' ? "\"\n" : blanks, reader->error));
    if (node->first && !node->first->next) {
        node->kind = RP_NODE_TEXT;
        node->text = node->first->text;
        node->first = node->last = NULL;
    }
    return RP_OK;
}

static void on_start(void *user, const char *name, const char **attributes) {
    (void)attributes;
    stop_unless_ok(user, open_element(user, name));
}

/* expat ends an empty element even after a stop. */
static void on_end(void *user, const char *name) {
    (void)name;
    if (((xml_reader *)user)->status == RP_OK)
        stop_unless_ok(user, close_element(user));
}

static void on_text(void *user, const char *text, int length) {
    rp_text_add(&((xml_reader *)user)->words, text, length);
}

/* Entities could make a small text cost any amount. */
static void on_doctype(void *user, const char *name, const char *system, const char *public, int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    xml_reader *reader = user;
    stop_unless_ok(reader, rp_fail_line(reader->error, line_of(reader), "a DOCTYPE is not read; remove it"));
}

static int read_first_file(xml_reader *reader, const char *text) {
    XML_Parser parser = reader->parser;
    XML_ParserReset(parser, "UTF-8");
    XML_SetUserData(parser, reader);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    reader->length = 0;
    XML_Parse(parser, text, (int)strlen(text), true);
    if (reader->status != RP_OK || reader->length)
        return reader->status;
    return rp_fail_line(reader->error, line_of(reader), "this is not valid XML: %s; check its tags",
                        XML_ErrorString(XML_GetErrorCode(parser)));
}

static int read_files(xml_reader *reader, const char *text) {
    enum { MOST_JOINED = 64 };
    rp_document *document = reader->document;
    RP_TRY(rp_document_add(document, NULL, RP_NODE_MAPPING, "", "", 1, &document->root, reader->error));
    for (int count = 0;; count++) {
        for (const char *next = rp_skip_comments(text + reader->length); text < next; text++)
            reader->lines_before += *text == '\n';
        if (!*text || (count && strncmp(text, "<!--", 4) == 0 && !strstr(text, "</")))
            return RP_OK;
        if (count == MOST_JOINED)
            return rp_fail(reader->error, RP_ERROR_INVALID,
                           "over %d files are joined here; keep those needed", MOST_JOINED);
        RP_TRY(read_first_file(reader, text));
    }
}

int rp_document_parse_xml(rp_document *document, const char *text, rp_error *error) {
    rp_text decoded = {0}; /* a stray byte in a note does no harm */
    rp_text_add_decoded(&decoded, text, strlen(text), RP_UTF8);
    char *valid = rp_text_finish(&decoded);
    xml_reader reader = {XML_ParserCreate(NULL), document, .error = error};
    int status = valid && reader.parser ? read_files(&reader, valid) : rp_fail_memory(error);
    XML_ParserFree(reader.parser);
    free(reader.words.data);
    free(valid);
    return status;
}

#else

int rp_document_parse_xml(rp_document *document, const char *text, rp_error *error) {
    (void)document, (void)text;
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "XML needs expat, which this build lacks; install libexpat1-dev and build again");
}

#endif
