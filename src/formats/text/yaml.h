/* YAML and JSON, read into a document. */
#ifndef RP_FORMATS_TEXT_YAML_H
#define RP_FORMATS_TEXT_YAML_H

#include "formats/text/document.h"
#include "formats/text/yaml_repair.h"

int rp_document_parse_yaml(rp_document *document, const char *text, rp_yaml_dialect dialect, rp_error *error);

#endif
