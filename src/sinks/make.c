#include "sinks/make.h"

#include "sinks/kinds.h"

int rp_parse_depth(const rp_options *options, rp_type *type, rp_error *error) {
    static const rp_type types[] = {RP_U8, RP_U16, RP_F32};
    int depth = options->depth ? rp_choice_index("8|16|f32", options->depth) : 0;
    if (depth < 0)
        return rp_fail(error, RP_ERROR_INVALID, "--depth takes 8|16|f32, not '%s'", options->depth);
    *type = options->depth ? types[depth] : 0;
    if (!options->output && options->format)
        return rp_fail(error, RP_ERROR_INVALID, "--format has no output to apply to; add -o");
    return RP_OK;
}

int rp_make_sinks(rp_sink_request *request, rp_error *error) {
    RP_TRY(rp_parse_depth(request->options, &request->result_type, error));
#define MAKE(name) RP_TRY(rp_make_##name##_sink(request, error));
    RP_SINK_KINDS(MAKE)
    return RP_OK;
}
