#include "index/paimon/keys.h"

#include <inttypes.h>
#include <math.h>

#include "index/key.h"

static const int64_t JAVA_NAN = INT64_C(0x7FF8000000000000);

int64_t skua_paimon_number_of_double(double value) {
    int64_t bits = (int64_t)skua_load_u64(&value);
    return isnan(value) ? JAVA_NAN : bits < 0 ? -(bits & INT64_MAX) : bits;
}

double skua_paimon_double_of_number(int64_t number) {
    uint64_t bits = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    double magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    return number < 0 ? -magnitude : magnitude;
}

skua_paimon_key skua_paimon_key_read(skua_java_input *in, skua_paimon_type type) {
    size_t size = skua_paimon_number_size(type);
    if (size == 0)
        return (skua_paimon_key){.text = skua_java_bytes(in, skua_java_int(in))};
    int64_t number = skua_java_number(in, size);
    if (!skua_paimon_is_float(type))
        return (skua_paimon_key){number};
    float narrow;
    double wide;
    memcpy(&narrow, &number, sizeof narrow);
    memcpy(&wide, &number, sizeof wide);
    return (skua_paimon_key){skua_paimon_number_of_double(size == sizeof narrow ? (double)narrow : wide)};
}

int skua_paimon_key_compare(const skua_paimon_key *a, const skua_paimon_key *b) {
    return a->number != b->number ? (a->number < b->number ? -1 : 1) : skua_index_key_compare(a->text, b->text);
}

/* The first that does not end before the key, or NULL. */
static const skua_paimon_span *span_reaching(const skua_paimon_question *question, const skua_paimon_key *key) {
    uint32_t first = 0;
    for (uint32_t end = question->spans.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        const skua_paimon_span *span = &question->spans.items[middle];
        if (skua_paimon_key_compare(&span->high, key) < !span->includes_high)
            first = middle + 1;
        else
            end = middle;
    }
    return first < question->spans.count ? &question->spans.items[first] : NULL;
}

bool skua_paimon_question_meets(const skua_paimon_question *question, const skua_paimon_key *low,
                                const skua_paimon_key *high) {
    const skua_paimon_span *span = span_reaching(question, low);
    return span && (!high || skua_paimon_key_compare(&span->low, high) < span->includes_low);
}

bool skua_paimon_question_covers(const skua_paimon_question *question, const skua_paimon_key *low,
                                 const skua_paimon_key *high) {
    const skua_paimon_span *span = span_reaching(question, high);
    return span && skua_paimon_key_compare(&span->low, low) < span->includes_low;
}

skua_status skua_paimon_index_check(skua_ctx *cx, bool is_sound) {
    return is_sound ? SKUA_OK : skua_fail(cx, SKUA_DATA_CORRUPTED, "it is damaged");
}

skua_status skua_paimon_index_version(skua_ctx *cx, skua_java_input *in, int64_t newest, int64_t *out) {
    int64_t version = skua_java_byte(in);
    if (out)
        *out = version;
    if (version > newest)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "version %" PRId64 " is not supported", version);
    return skua_paimon_index_check(cx, version > 0);
}
