/* cli/markdown_text.h: text for a cell of a Markdown table. It renders as itself: no markup, HTML or link. */
#pragma once

#include "base/buffer.h"

/* A line break becomes <br>; other control characters are spelled out as `skua_display_append` does. */
void skua_markdown_append(skua_buffer *out, skua_bytes text);
