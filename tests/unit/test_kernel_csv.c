/* The CSV kernel against a plain state machine, on text that is dense in quotes, escapes and line breaks. */
#include "kernel_support.h"

#include "kernel/csv.h"

enum { MOST_BYTES = 400, ROUNDS = 4000 };

typedef struct model {
    uint32_t field_ends[MOST_BYTES];
    uint32_t record_ends[MOST_BYTES];
    uint32_t fields, records, lines;
    size_t whole_size;
} model;

static void walk(skua_csv_syntax syntax, const char *text, uint32_t size, model *out) {
    enum { START, BARE, QUOTED, CLOSED, ESCAPED } state = START;
    for (uint32_t at = 0; at < size; at++) {
        char byte = text[at];
        bool is_break = byte == '\n' || byte == '\r', ends_pair = byte == '\n' && at > 0 && text[at - 1] == '\r';
        out->lines += is_break && !ends_pair;
        if (state == ESCAPED) {
            state = QUOTED;
        } else if (state == QUOTED) {
            state = byte == syntax.quote ? CLOSED : byte == syntax.escape ? ESCAPED : QUOTED;
        } else if (is_break || byte == syntax.delimiter) {
            state = START;
            out->whole_size = is_break ? at + 1 : out->whole_size;
            if (!ends_pair)
                out->field_ends[out->fields++] = at;
            if (is_break && !ends_pair)
                out->record_ends[out->records++] = out->fields;
        } else if (byte == syntax.quote && state != BARE) {
            state = QUOTED;
        } else if (byte != ' ' || state != START) {
            state = BARE;
        }
    }
}

static void every_build_agrees_with_the_model(void **state) {
    static const char *const pieces[] = {",\"", "\",", "\"\"", "\"\n", "\r\n", "\r", ",", "\"", " ", "\\"};
    static const skua_csv_syntax syntaxes[] = {{',', '"', '"'}, {',', '"', '\\'}, {',', 0, 0}, {' ', '"', '"'}};
    test_query *test = *state;
    for (int round = 0; round < ROUNDS; round++) {
        char text[MOST_BYTES + SKUA_PADDING + 2];
        uint32_t plain_share = 1 + test_below(test, 30), size = test_below(test, MOST_BYTES);
        for (char *at = text; at < text + MOST_BYTES + SKUA_PADDING;)
            at = stpcpy(at, test_below(test, plain_share) ? "x" : pieces[test_below(test, SKUA_COUNT_OF(pieces))]);
        skua_csv_syntax syntax = syntaxes[test_below(test, SKUA_COUNT_OF(syntaxes))];
        skua_bytes bytes = {(const uint8_t *)text, size};
        model expected = {0};
        walk(syntax, text, size, &expected);
        EACH_BUILD(test, csv, kernels) {
            uint32_t field_ends[MOST_BYTES + SKUA_CSV_SLACK], record_ends[MOST_BYTES + SKUA_CSV_SLACK];
            skua_csv_marks marks = {field_ends, record_ends, MOST_BYTES, 1 + test_below(test, 40)};
            uint32_t records = kernels->mark(syntax, bytes, &marks);
            assert_int_equal(records, SKUA_MIN(expected.records, marks.most_records));
            assert_memory_equal(record_ends, expected.record_ends, records * sizeof(uint32_t));
            if (records > 0)
                assert_memory_equal(field_ends, expected.field_ends, record_ends[records - 1] * sizeof(uint32_t));
            assert_int_equal(kernels->whole_records_size(syntax, bytes), expected.whole_size);
            assert_int_equal(kernels->count_line_breaks(bytes), expected.lines);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {QUERY_TEST(every_build_agrees_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
