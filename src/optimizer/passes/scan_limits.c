/* Limit(Scan) => Limit(Scan with a row limit), so that the scan does not read ahead for rows that nobody wants. */
#include "optimizer/nodes.h"
#include "optimizer/properties.h"

static void limit_scans(skua_plan *node, int64_t rows) {
    if (node->kind == SKUA_PLAN_SCAN && (node->scan.row_limit < 0 || rows < node->scan.row_limit))
        node->scan.row_limit = rows;
    if (node->kind == SKUA_PLAN_PROJECT || node->kind == SKUA_PLAN_UNION_ALL || node->kind == SKUA_PLAN_BARRIER)
        SKUA_EACH(input, node->inputs)
            limit_scans(*input, rows);
}

static skua_status pass_limit_on(skua_rewriter *rw, skua_plan **slot) {
    if ((*slot)->kind == SKUA_PLAN_LIMIT && skua_rows_needed(*slot) >= 0)
        limit_scans(skua_input(*slot, 0), skua_rows_needed(*slot));
    return SKUA_OK;
}

const skua_pass skua_pass_scan_limits = {.name = "scan_limits", .role = SKUA_PASS_SHORTCUT, .each_node = pass_limit_on};
