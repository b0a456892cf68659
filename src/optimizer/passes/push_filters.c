/* Filter(p)(node(x)) => node(Filter(p)(x)), for each conjunct that may pass; see pushdown.h. Nothing passes a limit. */
#include "optimizer/pushdown.h"

const skua_pass skua_pass_push_filters = {.name = "push_filters", .each_tree = skua_push_all_filters};
