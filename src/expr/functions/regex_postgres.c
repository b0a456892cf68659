/* PostgreSQL's functions on regular expressions, which read a pattern as it does. */
#include "expr/regex/matcher.h"
#include "vector/pack.h"

#define FLAGS skua_regex_default_flags(SKUA_REGEX_POSTGRES)

static skua_regex_flags caseless_flags(void) {
    skua_regex_flags flags = FLAGS;
    flags.ignores_case = true;
    return flags;
}

SKUA_REGEX_TEST(operator, 2, FLAGS)
SKUA_REGEX_TEST(caseless, 2, caseless_flags())
SKUA_REGEX_TEST(like, 3, FLAGS)

#define TEXT SKUA_VARCHAR
#define NUMBER SKUA_BIGINT
#define ACCEPTS(least, result, ...) \
    (signature->can_fail = true, SKUA_ACCEPTS_FROM(least, signature, result, TEXT, TEXT, __VA_ARGS__))

static skua_status read_parameter(skua_row_writer *w, size_t arg, const char *name, int64_t least, int64_t most,
                                  int64_t *out) {
    *out = skua_row_bigint_or(w, arg, least);
    if (*out < least || *out > most)
        return skua_fail(w->cx, SKUA_INVALID_ARGUMENT, "invalid value for parameter \"%s\": %lld", name,
                         (long long)*out);
    return SKUA_OK;
}

static void start_at(skua_matcher *m, int64_t start) {
    if (start > 1)
        m->from =
            start - 1 <= (int64_t)skua_count_characters(m->text) ? skua_skip_characters(m->text, start - 1) : NULL;
}

static skua_status find_nth(skua_matcher *m, int64_t n, skua_regex_want want, bool *found) {
    for (*found = true; *found && n > 0; n--)
        SKUA_TRY(skua_matcher_next(m, n == 1 ? want : SKUA_WANT_EXTENT, found));
    return SKUA_OK;
}

static skua_status give_part(skua_row_writer *w, skua_slice part) {
    return part.at ? skua_give_view(part, w->result) : skua_give_null(w);
}

/* Where a pattern has no groups, all of the match stands for the first. */
static size_t first_group(const skua_matcher *m) {
    return skua_regex_group_count(m->regex) > 0;
}

static bool resolve_match(skua_ctx *cx, skua_signature *signature) {
    return ACCEPTS(2, TEXT, TEXT) && skua_signature_gives_array(signature);
}

static skua_status write_match(skua_row_writer *w) {
    skua_matcher m;
    bool found;
    SKUA_TRY(skua_matcher_open(w, FLAGS, 2, false, &m));
    SKUA_TRY(skua_matcher_next(&m, SKUA_WANT_GROUPS, &found));
    if (!found)
        return skua_give_null(w);
    for (size_t group = first_group(&m); group <= skua_regex_group_count(m.regex); group++)
        skua_write_item(w, skua_regex_group(m.regex, group));
    return SKUA_OK;
}

static bool resolve_match_all(skua_ctx *cx, skua_signature *signature) {
    return resolve_match(cx, signature) && skua_signature_gives_array(signature);
}

static skua_status write_groups_as_item(skua_matcher *m) {
    skua_row_writer *w = m->w;
    w->text.size = 0;
    for (size_t group = first_group(m); group <= skua_regex_group_count(m->regex); group++) {
        skua_slice part = skua_regex_group(m->regex, group);
        skua_value item =
            part.at ? skua_value_text(part.at, skua_slice_size(part)) : skua_value_null(skua_type_of(TEXT));
        skua_buffer_append(&w->text, &item, sizeof item);
    }
    SKUA_TRY(skua_buffer_check(w->cx, &w->text));
    skua_value *groups = SKUA_NEW(w->call->scratch, skua_value);
    SKUA_TRY(skua_pack_value(w->cx, w->call->scratch, w->call->expr->type.children->items[0].type,
                             (const void *)w->text.block.data, w->text.size / sizeof(skua_value), groups));
    skua_write_item(w, skua_slice_of(&groups->as.string));
    return SKUA_OK;
}

static skua_status write_match_all(skua_row_writer *w) {
    skua_matcher m;
    bool found;
    SKUA_TRY(skua_matcher_open(w, FLAGS, 2, true, &m));
    do {
        SKUA_TRY(skua_matcher_next(&m, SKUA_WANT_GROUPS, &found));
        if (found)
            SKUA_TRY(write_groups_as_item(&m));
    } while (found && m.is_global);
    return SKUA_OK;
}

static bool resolve_substring(skua_ctx *cx, skua_signature *signature) {
    return ACCEPTS(2, TEXT, SKUA_UNKNOWN);
}

static skua_status write_substring(skua_row_writer *w) {
    skua_matcher m;
    bool found;
    SKUA_TRY(skua_matcher_open(w, FLAGS, 2, false, &m));
    SKUA_TRY(skua_matcher_next(&m, SKUA_WANT_GROUPS, &found));
    return found ? give_part(w, skua_regex_group(m.regex, first_group(&m))) : skua_give_null(w);
}

static bool resolve_replace(skua_ctx *cx, skua_signature *signature) {
    return ACCEPTS(2, TEXT, TEXT, TEXT) || ACCEPTS(4, TEXT, TEXT, NUMBER, NUMBER, TEXT);
}

static void write_replacement(const skua_matcher *m, skua_slice template) {
    for (const char *mark; (mark = memchr(template.at, '\\', skua_slice_size(template))) && mark + 1 < template.end;) {
        bool is_group = mark[1] == '&' || (mark[1] >= '1' && mark[1] <= '9');
        skua_write(m->w, (skua_slice){template.at, mark + !is_group});
        template.at = mark + 1 + (is_group || mark[1] == '\\');
        skua_slice group =
            is_group ? skua_regex_group(m->regex, mark[1] == '&' ? 0 : (size_t)(mark[1] - '0')) : (skua_slice){0};
        if (group.at)
            skua_write(m->w, group);
    }
    skua_write(m->w, template);
}

static bool names_group(skua_slice template) {
    for (; template.end - template.at > 1; template.at++)
        if (*template.at == '\\' && skua_ascii_is_digit(template.at[1]))
            return true;
    return false;
}

static skua_status write_replace(skua_row_writer *w) {
    uint32_t count = skua_row_arg_count(w);
    bool has_start = count > 3 && skua_arg_type(w->call, 3).id == NUMBER, found;
    int64_t start = 1, n = 0;
    if (has_start) {
        SKUA_TRY(read_parameter(w, 3, "start", 1, INT64_MAX, &start));
        SKUA_TRY(read_parameter(w, 4, "n", 0, INT64_MAX, &n));
    }
    skua_matcher m;
    SKUA_TRY(skua_matcher_open(w, FLAGS, has_start ? 5 : 3, true, &m));
    start_at(&m, start);
    bool replaces_all = count > 4 ? n == 0 : count == 2 || m.is_global;
    skua_slice template = skua_row_text_or(w, 2, ""), rest = m.text;
    skua_regex_want want = names_group(template) ? SKUA_WANT_GROUPS : SKUA_WANT_EXTENT;
    SKUA_TRY(find_nth(&m, SKUA_MAX(n, 1), want, &found));
    if (!found)
        return skua_give_view(m.text, w->result);
    while (found) {
        skua_slice match = skua_regex_group(m.regex, 0);
        skua_write(w, (skua_slice){rest.at, match.at});
        write_replacement(&m, template);
        rest.at = match.end;
        if (w->text.size > SKUA_MAX_VALUE_BYTES)
            return skua_fail_string_too_large(w->cx);
        if (!replaces_all)
            break;
        SKUA_TRY(skua_matcher_next(&m, want, &found));
    }
    skua_write(w, rest);
    return skua_give_written(w);
}

static bool resolve_count(skua_ctx *cx, skua_signature *signature) {
    return ACCEPTS(2, SKUA_INT, NUMBER, TEXT);
}

static skua_status write_count(skua_row_writer *w) {
    int64_t start;
    skua_matcher m;
    SKUA_TRY(read_parameter(w, 2, "start", 1, INT64_MAX, &start));
    SKUA_TRY(skua_matcher_open(w, FLAGS, 3, false, &m));
    start_at(&m, start);
    size_t count = 0;
    for (bool found = true; found; count += found)
        SKUA_TRY(skua_matcher_next(&m, SKUA_WANT_EXTENT, &found));
    return skua_give_int(w, count);
}

/* Of a call with a start and a count after its pattern, and a group after its flags. */
static skua_status find_part(skua_row_writer *w, size_t flags_arg, skua_slice *out) {
    int64_t start, n, group;
    skua_matcher m;
    bool found;
    SKUA_TRY(read_parameter(w, 2, "start", 1, INT64_MAX, &start));
    SKUA_TRY(read_parameter(w, 3, "n", 1, INT64_MAX, &n));
    SKUA_TRY(read_parameter(w, flags_arg + 1, "subexpr", 0, INT64_MAX, &group));
    SKUA_TRY(skua_matcher_open(w, FLAGS, flags_arg, false, &m));
    start_at(&m, start);
    SKUA_TRY(find_nth(&m, n, group > 0 ? SKUA_WANT_GROUPS : SKUA_WANT_EXTENT, &found));
    *out = found ? skua_regex_group(m.regex, group == 1 ? first_group(&m) : (size_t)group) : (skua_slice){0};
    return SKUA_OK;
}

static bool resolve_instr(skua_ctx *cx, skua_signature *signature) {
    return ACCEPTS(2, SKUA_INT, NUMBER, NUMBER, NUMBER, TEXT, NUMBER);
}

static skua_status write_instr(skua_row_writer *w) {
    int64_t wants_end;
    skua_slice part;
    SKUA_TRY(read_parameter(w, 4, "endoption", 0, 1, &wants_end));
    SKUA_TRY(find_part(w, 5, &part));
    skua_slice before = {skua_row_text(w, 0).at, wants_end ? part.end : part.at};
    return skua_give_int(w, part.at ? skua_count_characters(before) + 1 : 0);
}

static bool resolve_substr(skua_ctx *cx, skua_signature *signature) {
    return ACCEPTS(2, TEXT, NUMBER, NUMBER, TEXT, NUMBER);
}

static skua_status write_substr(skua_row_writer *w) {
    skua_slice part;
    SKUA_TRY(find_part(w, 4, &part));
    return give_part(w, part);
}

static skua_status write_split(skua_row_writer *w) {
    return skua_matcher_split(w, FLAGS);
}

SKUA_WRITING_FUNCTION(match)
SKUA_WRITING_FUNCTION(match_all)
SKUA_WRITING_FUNCTION(substring)
SKUA_WRITING_FUNCTION(replace)
SKUA_WRITING_FUNCTION(count)
SKUA_WRITING_FUNCTION(instr)
SKUA_WRITING_FUNCTION(substr)
SKUA_WRITING_FUNCTION(split)

const skua_function skua_regex_postgres_functions[] = {
    {"~", "text ~ pattern, text !~ pattern",
     "Whether the [regular expression](regex.md) matches somewhere; whether not.", SKUA_REGEX_TEST_FIELDS(operator)},
    {"~*", "text ~* pattern, text !~* pattern", "The same without regard to case.", SKUA_REGEX_TEST_FIELDS(caseless)},
    {"regexp_like", "regexp_like(text, pattern [, flags])", "Whether the pattern matches somewhere.",
     SKUA_REGEX_TEST_FIELDS(like)},
    {"regexp_match", "regexp_match(text, pattern [, flags])",
     "An array of the first match's groups, or of the match if there are no groups; NULL if there is no match.",
     .resolve = resolve_match, .prepare = skua_matcher_prepare, .run = run_match},
    {"regexp_match_array", "regexp_match_array(text, pattern [, flags])",
     "An array of what `regexp_match` gives: for the first match, or with the flag `g` for each.",
     .resolve = resolve_match_all, .prepare = skua_matcher_prepare, .run = run_match_all},
    {"regexp_matches", "regexp_matches(text, pattern [, flags])",
     "A row for each item of `regexp_match_array`. As a condition: `regexp_contains`, as in DuckDB.",
     .rows_of = "regexp_match_array"},
    {"regexp_substring", "substring(text FROM pattern), substring(text SIMILAR pattern ESCAPE character)",
     "The first match's first group, or the match if there are no groups; NULL if there is no match.",
     .aliases = "substring", .resolve = resolve_substring, .prepare = skua_matcher_prepare, .run = run_substring},
    {"regexp_replace",
     "regexp_replace(text, pattern [, new [, flags]]), regexp_replace(text, pattern, new, start [, n [, flags]])",
     "With the first or nth match replaced; or each, given the flag `g`, an `n` of 0 or no `new`. In `new`, `\\1` to "
     "`\\9` are groups and `\\&` is the match.",
     .resolve = resolve_replace, .prepare = skua_matcher_prepare, .run = run_replace},
    {"regexp_count", "regexp_count(text, pattern [, start [, flags]])", "The number of matches.",
     .resolve = resolve_count, .prepare = skua_matcher_prepare, .run = run_count},
    {"regexp_instr", "regexp_instr(text, pattern [, start [, n [, after [, flags [, group]]]]])",
     "Where the nth match or its group starts, from 1; if `after` is 1, the place after it; 0 if there is none.",
     .resolve = resolve_instr, .prepare = skua_matcher_prepare, .run = run_instr},
    {"regexp_substr", "regexp_substr(text, pattern [, start [, n [, flags [, group]]]])",
     "The nth match, or its group; NULL if there is none.", .resolve = resolve_substr, .prepare = skua_matcher_prepare,
     .run = run_substr},
    {"regexp_split_to_array", "regexp_split_to_array(text, pattern [, flags])", "What lies between the matches.",
     .resolve = resolve_match, .prepare = skua_matcher_prepare, .run = run_split},
    {"regexp_split_to_table", "regexp_split_to_table(text, pattern [, flags])",
     "A row for each item of `regexp_split_to_array`.", .rows_of = "regexp_split_to_array"},
    {0},
};
