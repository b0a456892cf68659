/* sql/lexer.h: cuts SQL text into tokens, and a script into statements.
 * Reading never allocates and never fails: what cannot be read becomes a token that the parser reports. Tokens point
 * into the caller's text, which need not end with a NUL. */
#pragma once

#include "base/arena.h"

typedef enum {
    SKUA_TOKEN_END,
    SKUA_TOKEN_WORD,        /* a keyword or a bare name */
    SKUA_TOKEN_QUOTED_NAME, /* "name" or `name` */
    SKUA_TOKEN_STRING,      /* 'text', E'text' with backslash escapes, or $tag$text$tag$ */
    SKUA_TOKEN_HEX_STRING,  /* X'00ff' */
    SKUA_TOKEN_NUMBER,
    SKUA_TOKEN_PARAMETER,    /* ? or $1 */
    SKUA_TOKEN_SYMBOL,       /* an operator or punctuation */
    SKUA_TOKEN_UNTERMINATED, /* a quote or a comment that is still open at the end of the text */
    SKUA_TOKEN_INVALID
} skua_token_kind;

typedef struct skua_token {
    skua_token_kind kind;
    size_t start;
    size_t length;
} skua_token;

/* The first token at or after `offset`, past white space and comments. */
skua_token skua_token_at(const char *text, size_t size, size_t offset);
/* What stands between the quotes of a string, as written. */
skua_token skua_string_inside(const char *text, skua_token string);

typedef enum {
    SKUA_TEXT_BLANK,      /* only white space, closed comments and semicolons */
    SKUA_TEXT_INCOMPLETE, /* a statement has begun, and no semicolon ends it */
    SKUA_TEXT_COMPLETE
} skua_text_state;

typedef struct skua_statement_extent {
    skua_text_state state;
    size_t start; /* of the first token */
    size_t end;   /* just past the semicolon; the text's size unless the statement is complete */
} skua_statement_extent;

/* Finds the first statement. Semicolons inside quotes and comments do not count, and empty statements are skipped. */
skua_statement_extent skua_first_statement(const char *text, size_t size);

/* The keywords in upper case, for completion: NULL past the last. */
const char *skua_keyword_at(size_t index);
/* Whether a name must be quoted to be read as that name. */
bool skua_name_needs_quotes(const char *name);
/* The name itself, or if it needs them a copy in double quotes. */
const char *skua_name_as_sql(skua_arena *arena, const char *name);

/* 16, 8 or 2 if the text of a number starts with 0x, 0o or 0b, and otherwise 10. */
int skua_radix_of_number(const char *text, size_t size);
