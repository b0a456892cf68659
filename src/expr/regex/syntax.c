/* What PostgreSQL refuses and Perl allows, such as \p{L} and (?<name>...), passes through to PCRE2. */
#include "expr/regex/syntax.h"

typedef struct translator {
    skua_slice rest;
    skua_buffer *out;
    skua_regex_syntax syntax;
    bool for_dfa;
    uint32_t depth;
    uint32_t look_depth; /* of the outermost open lookaround; 0 if none */
    enum { NOTHING, CHARACTER, GROUP, QUANTIFIER } last;
    size_t last_start;
    bool has_greedy, has_lazy, has_choice, has_back_reference;
    skua_regex_preference first_preference;
} translator;

bool skua_regex_set_flag(skua_regex_flags *flags, char letter) {
    switch (letter) {
    case 'c':
    case 'i': flags->ignores_case = letter == 'i'; return true;
    case 't':
    case 'x': flags->is_expanded = letter == 'x'; return true;
    case 'g': flags->is_global = true; return true;
    case 'l':
    case 'q': flags->is_quoted = true; return letter == 'q' || flags->dialect != SKUA_REGEX_POSTGRES;
    default: break;
    }
    if (!skua_byte_in(letter, "mnpsw"))
        return false;
    flags->dot_stops_at_newline = skua_byte_in(letter, "mnp");
    flags->anchors_at_newlines = skua_byte_in(letter, "mnw");
    return true;
}

static void put(translator *t, const char *text) {
    skua_buffer_append_text(t->out, text);
}

static void put_slice(translator *t, skua_slice text) {
    skua_buffer_append(t->out, text.at, skua_slice_size(text));
}

static void put_plain(translator *t, skua_slice character) {
    if (skua_byte_in(*character.at, "\\^$.[]|()?*+{}-"))
        put(t, "\\");
    put_slice(t, character);
}

/* Ends the reading. */
static void fail(translator *t, const char *fault) {
    t->syntax.fault = fault;
    t->rest.at = t->rest.end;
}

static char peek(const translator *t, size_t ahead) {
    return (char)(ahead < skua_slice_size(t->rest) ? t->rest.at[ahead] : 0);
}

static bool accept(translator *t, const char *text) {
    bool is_next = skua_slice_starts_with(t->rest, skua_slice_of_text(text));
    t->rest.at += is_next ? strlen(text) : 0;
    return is_next;
}

/* Takes what comes before `end`, and then that. */
static skua_slice take_through(translator *t, const char *end) {
    const char *found = skua_slice_find(t->rest, skua_slice_of_text(end));
    skua_slice taken = {t->rest.at, found ? found : t->rest.end};
    t->rest.at = taken.end;
    accept(t, end);
    return taken;
}

static void put_all_plain(translator *t, skua_slice text) {
    while (text.at < text.end) {
        t->last = CHARACTER;
        t->last_start = t->out->size;
        put_plain(t, skua_take_character(&text));
    }
}

static void read_leading_options(translator *t) {
    if (accept(t, "***=")) {
        t->syntax.flags.is_quoted = true;
        return;
    }
    accept(t, "***:");
    if (peek(t, 0) != '(' || peek(t, 1) != '?')
        return;
    size_t count = 0;
    while (skua_byte_in(peek(t, 2 + count), "bceimnpqstwx"))
        count++;
    if (count == 0 || peek(t, 2 + count) != ')')
        return;
    accept(t, "(?");
    for (skua_slice letters = take_through(t, ")"); letters.at < letters.end; letters.at++) {
        if (!skua_regex_set_flag(&t->syntax.flags, *letters.at)) {
            t->syntax.fault_code = SKUA_NOT_SUPPORTED;
            fail(t, "the options b and e are not supported");
        }
    }
}

static void read_code_point(translator *t, size_t least_digits, size_t most_digits) {
    enum { PAST_UNICODE = 0x110000 };
    uint32_t code_point = 0;
    size_t count = 0;
    for (; count < most_digits && skua_digit_value(peek(t, 0)) < 16; count++, t->rest.at++)
        code_point = SKUA_MIN(code_point, PAST_UNICODE) * 16 + (uint32_t)skua_digit_value(*t->rest.at);
    if (count < least_digits)
        fail(t, "invalid escape \\ sequence");
    skua_buffer_format(t->out, "\\x{%x}", code_point);
}

static bool read_constraint(translator *t, char letter) {
    static const char letters[] = "AZzmMyY";
    static const char *const constraints[] = {"\\A", "\\z", "\\z", "\\b(?=\\w)", "\\b(?<=\\w)", "\\b", "\\B"};
    if (!skua_byte_in(letter, letters))
        return false;
    put(t, constraints[strchr(letters, letter) - letters]);
    t->last = NOTHING;
    return true;
}

/* After the backslash. */
static void read_escape(translator *t, bool in_brackets) {
    if (t->rest.at == t->rest.end) {
        fail(t, "invalid escape \\ sequence");
        return;
    }
    skua_slice character = skua_take_character(&t->rest);
    char letter = *character.at;
    if (skua_digit_value(letter) == 36) {
        put_plain(t, character);
    } else if (skua_byte_in(letter, "xpP") && accept(t, "{")) {
        skua_buffer_format(t->out, "\\%c{", letter);
        put_slice(t, take_through(t, "}"));
        put(t, "}");
    } else if (skua_byte_in(letter, "xuU")) {
        size_t digits = letter == 'u' ? 4 : 8;
        read_code_point(t, letter == 'x' ? 1 : digits, letter == 'x' ? SIZE_MAX : digits);
    } else if (skua_byte_in(letter, "bBv")) {
        put(t, letter == 'b' ? "\\x08" : letter == 'B' ? "\\\\" : "\\x0B");
    } else if (letter == 'd') {
        put(t, in_brackets ? "0-9" : "[0-9]");
    } else if (letter == 'D') {
        put(t, in_brackets ? "\\x00-/:-\\x{10FFFF}" : "[^0-9]");
    } else if (letter == 'Q') {
        put_all_plain(t, take_through(t, "\\E"));
    } else if (skua_byte_in(letter, "afnrtesSwWcpP0123456789")) {
        skua_buffer_format(t->out, "\\%c", letter);
        if (skua_byte_in(letter, "cpP") && t->rest.at < t->rest.end)
            put_slice(t, skua_take_character(&t->rest));
        while (skua_ascii_is_digit(letter) && skua_ascii_is_digit(peek(t, 0)))
            put_slice(t, skua_take_character(&t->rest));
        t->has_back_reference |= letter >= '1' && letter <= '9';
    } else if (in_brackets || !read_constraint(t, letter)) {
        fail(t, "invalid escape \\ sequence");
    }
}

static void read_named_class(translator *t) {
    skua_slice name = take_through(t, ":]");
    bool is_cased = skua_slice_is_word(name, "upper") || skua_slice_is_word(name, "lower");
    if (skua_slice_is_word(name, "digit")) {
        put(t, "0-9");
    } else if (skua_slice_is_word(name, "punct")) {
        put(t, "\\p{P}\\p{S}");
    } else if (skua_slice_is_word(name, "alnum")) {
        put(t, "[:alpha:]0-9");
    } else {
        put(t, "[:");
        put_slice(t, is_cased && t->syntax.flags.ignores_case ? skua_slice_of_text("alpha") : name);
        put(t, ":]");
    }
}

/* After the opening bracket. */
static void read_brackets(translator *t) {
    put(t, !accept(t, "^") ? "[" : t->syntax.flags.dot_stops_at_newline ? "[^\\n" : "[^");
    for (bool is_first = true; is_first || !accept(t, "]"); is_first = false) {
        if (t->rest.at == t->rest.end) {
            fail(t, t->syntax.fault ? t->syntax.fault : "brackets [] not balanced");
            return;
        }
        if (accept(t, "[:")) {
            read_named_class(t);
        } else if (accept(t, "[.") || accept(t, "[=")) {
            skua_slice element = take_through(t, t->rest.at[-1] == '.' ? ".]" : "=]");
            if (skua_count_characters(element) == 1)
                put_plain(t, element);
            else
                fail(t, "invalid collating element");
        } else if (accept(t, "\\")) {
            read_escape(t, true);
        } else if (!is_first && accept(t, "-")) {
            put(t, "-");
        } else if (skua_byte_in(peek(t, 0), ":=")) { /* which PCRE2 would take for the start of a class's name */
            skua_buffer_format(t->out, "\\%c", *t->rest.at++);
        } else {
            put_plain(t, skua_take_character(&t->rest));
        }
    }
    put(t, "]");
}

/* After the opening parenthesis. */
static void open_group(translator *t) {
    const char *start = t->rest.at - 1;
    t->depth++;
    t->last = NOTHING;
    if (accept(t, "?=") || accept(t, "?!") || accept(t, "?<=") || accept(t, "?<!")) {
        t->look_depth = t->look_depth ? t->look_depth : t->depth;
    } else if (accept(t, "?<") || accept(t, "?P<")) {
        take_through(t, ">");
    } else if (accept(t, "?")) {
        while (skua_byte_in(peek(t, 0), "ims-"))
            t->rest.at++;
        if (!accept(t, ":") && !accept(t, ">") && (peek(t, 0) != ')' || t->rest.at[-1] == '?'))
            fail(t, "quantifier operand invalid");
    } else if (t->look_depth) {
        put(t, "(?:");
        return;
    }
    put_slice(t, (skua_slice){start, t->rest.at});
}

static void close_group(translator *t) {
    if (t->depth == 0) {
        fail(t, "parentheses () not balanced");
        return;
    }
    t->look_depth = t->look_depth == t->depth ? 0 : t->look_depth;
    t->depth--;
    t->last = GROUP;
    put(t, ")");
}

static void note_choice(translator *t, bool is_lazy) {
    if (t->look_depth)
        return;
    t->has_lazy |= is_lazy;
    t->has_greedy |= !is_lazy;
    if (t->first_preference == SKUA_FIRST_TRIED)
        t->first_preference = is_lazy ? SKUA_SHORTEST : SKUA_LONGEST;
}

static void read_quantifier(translator *t) {
    const char *start = t->rest.at;
    bool is_exact = false;
    if (*t->rest.at++ == '{') {
        while (skua_ascii_is_digit(peek(t, 0)))
            t->rest.at++;
        is_exact = !accept(t, ",");
        while (skua_ascii_is_digit(peek(t, 0)))
            t->rest.at++;
        if (!accept(t, "}")) {
            fail(t, "invalid repetition count(s)");
            return;
        }
    }
    if (t->last != CHARACTER && t->last != GROUP) {
        fail(t, "quantifier operand invalid");
        return;
    }
    size_t size = t->out->size - t->last_start;
    if (*start == '+' && t->for_dfa && t->last == CHARACTER && skua_buffer_extend(t->out, size)) {
        memcpy(t->out->block.data + t->last_start + size, t->out->block.data + t->last_start, size);
        put(t, "*");
        start++;
    }
    bool is_lazy = accept(t, "?");
    if (!is_lazy)
        accept(t, "+");
    put_slice(t, (skua_slice){start, t->rest.at});
    if (!is_exact)
        note_choice(t, is_lazy);
    t->has_choice |= !is_exact && t->last == GROUP;
    t->last = QUANTIFIER;
}

static bool skip_comment(translator *t) {
    bool is_expanded = t->syntax.flags.is_expanded;
    if (accept(t, "(?#"))
        take_through(t, ")");
    else if (is_expanded && accept(t, "#"))
        take_through(t, "\n");
    else if (is_expanded && skua_byte_in(peek(t, 0), " \t\n\v\f\r"))
        t->rest.at++;
    else
        return false;
    return true;
}

static void read_piece(translator *t) {
    if (skua_byte_in(peek(t, 0), "*+?") || (peek(t, 0) == '{' && skua_ascii_is_digit(peek(t, 1)))) {
        read_quantifier(t);
        return;
    }
    t->last = CHARACTER;
    t->last_start = t->out->size;
    if (accept(t, "[[:<:]]") || accept(t, "[[:>:]]")) {
        read_constraint(t, t->rest.at[-4] == '<' ? 'm' : 'M');
        return;
    }
    skua_slice character = skua_take_character(&t->rest);
    switch (*character.at) {
    case '\\': read_escape(t, false); break;
    case '[': read_brackets(t); break;
    case '(': open_group(t); break;
    case ')': close_group(t); break;
    case '.': put(t, "."); break;
    case '|':
        note_choice(t, false);
        t->has_choice = true;
        t->syntax.has_top_branches |= t->depth == 0;
        __attribute__((fallthrough));
    case '^':
    case '$':
        t->last = NOTHING;
        put_slice(t, character);
        break;
    default: put_plain(t, character); break;
    }
}

/* Branches are greedy, and otherwise the first quantifier decides. The DFA that finds the end knows no back references.
 */
static skua_regex_preference preference_of(const translator *t) {
    if (t->has_back_reference || !(t->has_choice || (t->has_greedy && t->has_lazy)))
        return SKUA_FIRST_TRIED;
    return t->syntax.has_top_branches ? SKUA_LONGEST : t->first_preference;
}

skua_regex_syntax skua_regex_translate(skua_slice pattern, skua_regex_flags flags, bool for_dfa, skua_buffer *out) {
    translator t = {pattern, out, {.flags = flags, .fault_code = SKUA_INVALID_REGEX}, for_dfa};
    if (flags.dialect == SKUA_REGEX_POSTGRES && !flags.is_quoted)
        read_leading_options(&t);
    if (t.syntax.flags.is_quoted) {
        t.syntax.flags.is_expanded = false;
        put_all_plain(&t, t.rest);
    } else if (flags.dialect != SKUA_REGEX_POSTGRES) {
        t.syntax.has_top_branches = memchr(pattern.at, '|', skua_slice_size(pattern)) != NULL;
        put_slice(&t, pattern);
    } else {
        while (t.rest.at < t.rest.end)
            if (!skip_comment(&t))
                read_piece(&t);
        if (t.depth > 0 && !t.syntax.fault)
            fail(&t, "parentheses () not balanced");
        t.syntax.flags.is_expanded = false;
        t.syntax.preference = preference_of(&t);
    }
    return t.syntax;
}

skua_regex_literal skua_regex_literal_of(skua_slice translated, const skua_regex_syntax *syntax, char *room) {
    skua_regex_literal literal = {{room, room}};
    const skua_regex_flags *flags = &syntax->flags;
    if (syntax->fault || syntax->has_top_branches || flags->ignores_case || flags->is_expanded)
        return literal;
    const char *at = translated.at, *end = translated.end;
    literal.is_at_start = at < end && *at == '^' && !flags->anchors_at_newlines;
    char *written = room;
    for (at += literal.is_at_start; at < end; at++) {
        if (*at == '\\' && end - at > 1 && skua_digit_value(at[1]) == 36)
            at++;
        else if (skua_byte_in(*at, "\\^$.[|()?*+{"))
            break;
        *written++ = *at;
    }
    literal.is_at_end = end - at == 1 && *at == '$' && !flags->anchors_at_newlines;
    literal.is_all = at == end || literal.is_at_end;
    /* A quantifier may take the last character back, also from behind a comment or an empty quotation. */
    bool may_be_optional = !literal.is_all && (skua_byte_in(*at, "?*{") ||
                                               (flags->dialect != SKUA_REGEX_POSTGRES && skua_byte_in(*at, "(\\")));
    while (may_be_optional && written > room)
        may_be_optional = skua_utf8_continues(*--written);
    literal.text.end = written;
    literal.is_at_start |= flags->dialect == SKUA_REGEX_PERL_WHOLE;
    literal.is_at_end |= flags->dialect == SKUA_REGEX_PERL_WHOLE;
    return literal;
}
