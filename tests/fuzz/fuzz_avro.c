#include "format/avro/container.h"
#include "support.h"

enum { MOST_RECORDS = 10000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SKUA_SCOPED(fuzz_query) fuzz = {0};
    fuzz_query_start(&fuzz, data, size);
    SKUA_SCOPED(skua_avro_container) container = {0};
    if (skua_avro_open(&fuzz.cx, &fuzz.arena, fuzz.input, &container) != SKUA_OK)
        return 0;
    SKUA_LIST(skua_avro_wanted) wanted = {0};
    if (container.schema->kind == SKUA_AVRO_RECORD)
        SKUA_EACH(field, container.schema->fields)
            SKUA_PUSH(&fuzz.arena, &wanted, {field->id, field->name});
    const skua_avro_projection *projection =
        skua_avro_project(&fuzz.arena, container.schema, wanted.items, wanted.count);
    skua_avro_value *values = SKUA_NEW_ARRAY(&fuzz.arena, skua_avro_value, wanted.count);
    bool found = true;
    for (int record = 0; found && record < MOST_RECORDS; record++)
        if (skua_avro_next(&fuzz.cx, &container, projection, values, &found) != SKUA_OK)
            break;
    return 0;
}
