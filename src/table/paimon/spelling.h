/* paimon/spelling.h: scalars as Paimon's writers turn them into text, in casts and in the names of folders. */
#pragma once

#include "base/buffer.h"
#include "format/paimon/types.h"

typedef enum {
    SKUA_AS_PAIMON_CAST,
    SKUA_AS_JAVA_OBJECT,  /* toString() of what holds it: a DATE is a number of days */
    SKUA_AS_PYTHON_OBJECT /* str() */
} skua_paimon_spelling;

/* For a value that is not NULL. An instant is shown in UTC. */
void skua_paimon_spell(skua_buffer *out, skua_paimon_spelling spelling, skua_paimon_type type, const skua_value *value);
/* Whether pypaimon gives it to str() even where it follows Java. It is not NULL. */
bool skua_paimon_is_left_to_python(skua_paimon_type type, const skua_value *value);
