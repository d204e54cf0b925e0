#include "plan/lists.h"

#include <stdlib.h>

bool rp_script_has_lists(const rp_script *script) {
    for (int i = 0; i < script->count; i++)
        if (rp_stage_of(&script->stages[i])->lists[0].name)
            return true;
    return false;
}

int rp_add_list_ports(rp_builder *builder, const rp_script *script, const rp_invocation *stage,
                      rp_error *error) {
    builder->first_list = builder->plan->port_count;
    const rp_list_kind *kinds = rp_stage_of(stage)->lists;
    for (const rp_list_kind *kind = kinds; kind < kinds + RP_MAX_LISTS && kind->name; kind++) {
        rp_port *port;
        RP_TRY(rp_builder_add_port(builder, RP_PORT_LIST, &port, error));
        if (!(port->list = calloc(1, sizeof *port->list)))
            return rp_fail_memory(error);
        port->list->kind = kind;
        port->list->position = (int)(stage - script->stages);
        const char *columns =
            kind->columns ? kind->columns : rp_setting_text(stage, kind->columns_option, NULL);
        if (columns)
            RP_TRY(rp_columns_parse(columns, &port->list->columns, error));
    }
    return RP_OK;
}

const char *rp_list_destination(const rp_script *script, const rp_port *port, const char *camera) {
    return rp_setting_text(&script->stages[port->list->position], port->list->kind->file_option, camera);
}
