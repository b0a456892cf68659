#include "index/paimon/container.h"

#include <inttypes.h>

#include "base/text.h"
#include "format/paimon/java_input.h"

static const int64_t MAGIC = INT64_C(1493475289347502);
enum { VERSION = 1, PREFIX_BYTES = 16, EMPTY_INDEX = -1 };

static skua_status fail_damaged(skua_ctx *cx) {
    return skua_fail(cx, SKUA_DATA_CORRUPTED, "its head is damaged");
}

skua_status skua_paimon_index_head_size(skua_ctx *cx, skua_bytes start, uint64_t container_size, uint64_t *out) {
    skua_java_input in = {start};
    if (skua_java_number(&in, sizeof MAGIC) != MAGIC)
        return fail_damaged(cx);
    int64_t version = skua_java_int(&in);
    *out = (uint64_t)skua_java_count(&in);
    if (!in.is_damaged && version != VERSION)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "version %" PRId64 " is not supported", version);
    return *out < PREFIX_BYTES || *out > container_size ? fail_damaged(cx) : SKUA_OK;
}

/* Java writes each half of a surrogate pair as a character of its own. */
static const char *take_name(skua_arena *arena, skua_java_input *in) {
    skua_bytes stored = skua_java_bytes(in, (uint16_t)skua_java_number(in, 2));
    char *name = skua_arena_zeroed(arena, stored.size + 1), *out = name;
    for (const char *at = (const char *)stored.data, *end = at + stored.size; at < end;) {
        if (end - at < 6 || (uint8_t)at[0] != 0xED || (at[1] & 0xF0) != 0xA0) {
            *out++ = *at++;
            continue;
        }
        uint32_t high = skua_utf8_take(&at, at + 3) & 0x3FF;
        out += skua_utf8_put(0x10000 + (high << 10 | (skua_utf8_take(&at, at + 3) & 0x3FF)), out);
    }
    return name;
}

skua_status skua_paimon_index_head_decode(skua_ctx *cx, skua_arena *arena, skua_bytes start, uint64_t container_size,
                                          skua_paimon_index_entries *out) {
    uint64_t head_size;
    SKUA_TRY(skua_paimon_index_head_size(cx, start, container_size, &head_size));
    skua_java_input in = skua_java_from(skua_java_part(&(skua_java_input){start}, (int64_t)head_size), PREFIX_BYTES);
    *out = (skua_paimon_index_entries){0};
    for (int64_t columns = skua_java_count(&in); columns > 0 && !in.is_damaged; columns--) {
        const char *column = take_name(arena, &in);
        for (int64_t indexes = skua_java_count(&in); indexes > 0 && !in.is_damaged; indexes--) {
            const char *type = take_name(arena, &in);
            int64_t offset = skua_java_int(&in), size = skua_java_count(&in);
            if (offset != EMPTY_INDEX && (offset < (int64_t)head_size || (uint64_t)(offset + size) > container_size))
                return fail_damaged(cx);
            SKUA_PUSH(arena, out, {column, type, (uint32_t)offset, (uint32_t)size, offset == EMPTY_INDEX});
        }
    }
    return in.is_damaged ? fail_damaged(cx) : skua_poll(cx);
}
