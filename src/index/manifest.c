#include "index/manifest.h"

#include <inttypes.h>

static const char magic[] = "SKUAINDX";
enum { MAGIC_BYTES = sizeof magic - 1 };

static void begin(skua_buffer *out) {
    skua_buffer_append(out, magic, MAGIC_BYTES);
    skua_put_varint(out, SKUA_INDEX_FORMAT_VERSION);
}

/* Every version has the magic, its number and the checksum in these places. */
static skua_status open_file(skua_ctx *cx, skua_bytes bytes, uint64_t seed, skua_index_reader *out) {
    SKUA_TRY(skua_index_unseal(cx, bytes, seed, &bytes));
    *out = skua_index_reader_of(bytes);
    skua_bytes start = skua_index_get_bytes(out, MAGIC_BYTES);
    uint64_t version = skua_index_get_number(out, UINT64_MAX);
    if (out->has_failed || memcmp(start.data, magic, MAGIC_BYTES) != 0)
        return skua_index_fail_damaged(cx);
    if (version != SKUA_INDEX_FORMAT_VERSION)
        return skua_fail(cx, SKUA_NOT_SUPPORTED, "file indexes of format version %" PRIu64 " are not supported",
                         version);
    return SKUA_OK;
}

void skua_index_pointer_put(skua_buffer *out, uint64_t manifest_id) {
    begin(out);
    skua_index_put_word(out, manifest_id);
    skua_index_seal(out, 0, 0);
}

skua_status skua_index_pointer_decode(skua_ctx *cx, skua_bytes bytes, uint64_t *manifest_id) {
    skua_index_reader reader;
    SKUA_TRY(open_file(cx, bytes, 0, &reader));
    *manifest_id = skua_index_get_word(&reader);
    return *manifest_id == 0 ? skua_index_fail_damaged(cx) : SKUA_OK;
}

bool skua_index_manifest_names(const skua_index_manifest *manifest, uint64_t id) {
    bool is_named = id == manifest->id || id == manifest->retired_manifest;
    SKUA_EACH(pack, manifest->packs)
        is_named |= pack->id == id;
    SKUA_EACH(retired, manifest->retired_packs)
        is_named |= *retired == id;
    return is_named && id != 0;
}

void skua_index_manifest_put(skua_buffer *out, const skua_index_manifest *manifest) {
    begin(out);
    skua_index_put_counted(out, skua_bytes_of(manifest->table));
    skua_put_varint(out, manifest->options.count);
    SKUA_EACH(option, manifest->options) {
        skua_index_put_counted(out, skua_bytes_of(option->name));
        skua_index_put_counted(out, skua_bytes_of(option->value));
    }
    skua_put_varint(out, manifest->packs.count);
    SKUA_EACH(pack, manifest->packs) {
        skua_index_put_word(out, pack->id);
        skua_put_varint(out, pack->kind);
        skua_put_varint(out, (uint64_t)pack->field_id);
        skua_put_varint(out, pack->size_bytes);
        skua_put_varint(out, pack->head_bytes);
        skua_index_put_counted(out, pack->held);
    }
    skua_index_put_word(out, manifest->retired_manifest);
    skua_put_varint(out, manifest->retired_packs.count);
    SKUA_EACH(id, manifest->retired_packs)
        skua_index_put_word(out, *id);
    skua_index_seal(out, 0, manifest->id);
}

static const char *get_text(skua_arena *arena, skua_index_reader *reader) {
    skua_bytes text = skua_index_get_counted(reader);
    return skua_arena_text(arena, (const char *)text.data, text.size);
}

static skua_status get_pack(skua_ctx *cx, skua_arena *arena, skua_index_reader *reader, skua_pack *out) {
    *out = (skua_pack){skua_index_get_word(reader)};
    out->kind = (skua_index_kind)skua_index_get_number(reader, SKUA_INDEX_KINDS - 1);
    out->field_id = (int32_t)skua_index_get_number(reader, INT32_MAX);
    out->size_bytes = skua_index_get_number(reader, INT64_MAX);
    out->head_bytes = skua_index_get_number(reader, out->size_bytes);
    out->held = skua_index_get_counted(reader);
    if (out->held.size == 0)
        return out->size_bytes > 0 ? SKUA_OK : skua_index_fail_damaged(cx);
    if (out->held.size != out->head_bytes && !skua_pack_is_embedded(out))
        return skua_index_fail_damaged(cx);
    skua_bytes head = {out->held.data + (out->held.size - out->head_bytes), out->head_bytes};
    return skua_pack_decode_head(cx, arena, out, head, &out->head);
}

skua_status skua_index_manifest_decode(skua_ctx *cx, skua_arena *arena, uint64_t id, skua_bytes bytes,
                                       skua_index_manifest *out) {
    skua_index_reader reader;
    SKUA_TRY(open_file(cx, bytes, id, &reader));
    *out = (skua_index_manifest){id, get_text(arena, &reader)};
    for (uint32_t left = skua_index_get_count(&reader); left > 0 && !reader.has_failed; left--) {
        const char *name = get_text(arena, &reader);
        SKUA_PUSH(arena, &out->options, {name, get_text(arena, &reader)});
    }
    for (uint32_t left = skua_index_get_count(&reader); left > 0 && !reader.has_failed; left--) {
        skua_pack pack;
        SKUA_TRY(get_pack(cx, arena, &reader, &pack));
        SKUA_PUSH(arena, &out->packs, pack);
    }
    out->retired_manifest = skua_index_get_word(&reader);
    for (uint32_t left = skua_index_get_count(&reader); left > 0 && !reader.has_failed; left--)
        SKUA_PUSH(arena, &out->retired_packs, skua_index_get_word(&reader));
    return reader.has_failed ? skua_index_fail_damaged(cx) : SKUA_OK;
}
