/* scan/delete_mask.h: takes a file's deleted rows out of a window. */
#pragma once

#include "table/scan/window.h"

/* Whether the scan's filters may run first. They then decode whole windows, which is the fastest way, and the mask
 * meets only the survivors. No deleted row may raise an error, so it is allowed only if no filter can fail; and if
 * a stored value cannot be decoded, the window must be read again with the mask first. */
bool skua_delete_mask_can_wait(skua_ctx *cx, const skua_scan_spec *spec);

/* At most once for each window. It does nothing for a file without deletes. */
SKUA_MUST skua_status skua_delete_mask_apply(skua_ctx *cx, skua_arena *scratch, skua_window *window);
