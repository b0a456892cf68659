#include "format/paimon/types.h"

#include <stdlib.h>

static const struct {
    const char *name;
    skua_paimon_type type; /* where the text gives no numbers */
} spellings[] = {
    {"BOOLEAN", {SKUA_PAIMON_BOOLEAN}},
    {"TINYINT", {SKUA_PAIMON_TINYINT}},
    {"SMALLINT", {SKUA_PAIMON_SMALLINT}},
    {"INT", {SKUA_PAIMON_INT}},
    {"INTEGER", {SKUA_PAIMON_INT}},
    {"BIGINT", {SKUA_PAIMON_BIGINT}},
    {"DECIMAL", {SKUA_PAIMON_DECIMAL, 10}},
    {"NUMERIC", {SKUA_PAIMON_DECIMAL, 10}},
    {"FLOAT", {SKUA_PAIMON_FLOAT}},
    {"DOUBLE", {SKUA_PAIMON_DOUBLE}},
    {"DATE", {SKUA_PAIMON_DATE}},
    {"TIME", {SKUA_PAIMON_TIME}},
    {"TIMESTAMP", {SKUA_PAIMON_TIMESTAMP, SKUA_PAIMON_MICRO_DIGITS}},
    {"TIMESTAMP_LTZ", {SKUA_PAIMON_TIMESTAMP_LTZ, SKUA_PAIMON_MICRO_DIGITS}},
    {"CHAR", {SKUA_PAIMON_CHAR, 1}},
    {"VARCHAR", {SKUA_PAIMON_VARCHAR, 1}},
    {"STRING", {SKUA_PAIMON_VARCHAR, INT32_MAX}},
    {"BINARY", {SKUA_PAIMON_BINARY, 1}},
    {"VARBINARY", {SKUA_PAIMON_VARBINARY, 1}},
    {"BYTES", {SKUA_PAIMON_VARBINARY, INT32_MAX}},
};

static bool take_number(const char **at, int32_t *out) {
    char *end;
    long long number = strtoll(*at + 1, &end, 10);
    *out = (int32_t)number;
    bool is_valid = end > *at + 1 && number >= 0 && number <= INT32_MAX;
    *at = end;
    return is_valid;
}

static bool has_valid_numbers(skua_paimon_type type) {
    if (type.kind == SKUA_PAIMON_DECIMAL)
        return type.precision >= 1 && type.precision <= SKUA_DECIMAL_MAX_DIGITS && type.scale <= type.precision;
    return type.kind >= SKUA_PAIMON_CHAR || type.precision <= SKUA_PAIMON_NANO_DIGITS;
}

skua_paimon_type skua_paimon_type_parse(const char *text) {
    const skua_paimon_type other = {SKUA_PAIMON_OTHER};
    skua_paimon_type type = other;
    size_t length = strcspn(text, "( ");
    for (size_t index = 0; index < SKUA_COUNT_OF(spellings); index++)
        if (strlen(spellings[index].name) == length && memcmp(spellings[index].name, text, length) == 0)
            type = spellings[index].type;
    const char *at = text + length;
    if (*at == '(' &&
        (!take_number(&at, &type.precision) || (*at == ',' && !take_number(&at, &type.scale)) || *at != ')'))
        return other;
    if (type.kind == SKUA_PAIMON_TIMESTAMP && strstr(at, "WITH LOCAL TIME ZONE"))
        type.kind = SKUA_PAIMON_TIMESTAMP_LTZ;
    return has_valid_numbers(type) ? type : other;
}

skua_type skua_paimon_sql_type(skua_paimon_type type) {
    static const skua_type_id ids[] = {SKUA_BOOLEAN,   SKUA_SMALLINT,    SKUA_SMALLINT, SKUA_INT,     SKUA_BIGINT,
                                       SKUA_DECIMAL,   SKUA_REAL,        SKUA_DOUBLE,   SKUA_DATE,    SKUA_TIME,
                                       SKUA_TIMESTAMP, SKUA_TIMESTAMPTZ, SKUA_VARCHAR,  SKUA_VARCHAR, SKUA_BINARY,
                                       SKUA_BINARY,    SKUA_BINARY};
    if (type.kind == SKUA_PAIMON_DECIMAL)
        return skua_decimal_type(type.precision, type.scale);
    skua_type plain = skua_type_of(ids[type.kind]);
    bool has_nanos = skua_paimon_is_timestamp(type) && type.precision > SKUA_PAIMON_MICRO_DIGITS;
    return has_nanos ? skua_type_with_nanos(plain) : plain;
}

size_t skua_paimon_number_size(skua_paimon_type type) {
    static const uint8_t sizes[SKUA_PAIMON_OTHER + 1] = {1, 1, 2, 4, 8, 8, 4, 8, 4, 4, 8, 8};
    return sizes[type.kind];
}

bool skua_paimon_value_of_nanos(skua_type type, skua_i128 nanos, skua_value *out) {
    skua_i128 steps = skua_paimon_floor(nanos, skua_type_step_ns(type));
    skua_i128 most = type.id == SKUA_DATE ? INT32_MAX : INT64_MAX;
    if (steps > most || steps < -most - 1)
        return false;
    *out = skua_value_integer(type, steps);
    return true;
}
