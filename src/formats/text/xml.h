/* XML as OpenCV's FileStorage writes it, read into a document. */
#ifndef RP_FORMATS_TEXT_XML_H
#define RP_FORMATS_TEXT_XML_H

#include "formats/text/document.h"

/* An element is a mapping of its children, a list if they are named "_" or it holds several words, or else
 * text. Attributes are ignored, and files that were joined give one mapping. */
int rp_document_parse_xml(rp_document *document, const char *text, rp_error *error);

#endif
