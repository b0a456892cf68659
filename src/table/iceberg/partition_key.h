/* iceberg/partition_key.h: a file's spec and partition values as bytes, to find the delete files that share them.
 * NULL equals NULL, and a value equals itself after its column was widened. */
#pragma once

#include "format/avro/decode.h"
#include "table/iceberg/metadata.h"

/* Both arrays have an item for each field. `stored` serves where a value has no type, as its column was dropped. */
skua_bytes skua_partition_key(skua_arena *arena, const skua_partition_spec *spec, const skua_value *values,
                              const skua_avro_value *stored);
