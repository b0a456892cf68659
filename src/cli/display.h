/* cli/display.h: text as a terminal shows it. Whatever bytes come in, what goes out cannot move the cursor, change the
 * terminal's state or reorder a line. */
#pragma once

#include "base/buffer.h"

/* Appends the text, with \n, \t, \r or \uXXXX for each control character and \xXX for each byte that is not UTF-8. */
void skua_display_append(skua_buffer *buffer, const char *text, size_t size);
/* The columns that valid, printable text takes. */
size_t skua_display_width(const char *text, size_t size);
void skua_append_repeated(skua_buffer *buffer, const char *piece, size_t count);

/* Whether the descriptor is a terminal that acts on escape sequences. */
bool skua_terminal_takes_escapes(int descriptor);
