#include "table/index/view.h"

#include "table/schema.h"

/* One place, and how far its pointer and its manifest have been read. */
typedef struct skua_shelf {
    skua_index_place place;
    skua_cached *pointer;
    skua_cached *manifest;
    bool is_done;
} shelf;

/* What a load is to make of the bytes that it reads. */
typedef struct wanted {
    skua_read read;
    uint64_t manifest_id;
    const skua_pack *pack;
    skua_page_span span;
    skua_status (*decode)(skua_ctx *cx, skua_arena *arena, const struct wanted *what, skua_bytes bytes,
                          const void **out);
} wanted;

static skua_status decode_pointer(skua_ctx *cx, skua_arena *arena, const wanted *what, skua_bytes bytes,
                                  const void **out) {
    uint64_t *id = SKUA_NEW(arena, uint64_t);
    *out = id;
    return skua_index_pointer_decode(cx, bytes, id);
}

static skua_status decode_manifest(skua_ctx *cx, skua_arena *arena, const wanted *what, skua_bytes bytes,
                                   const void **out) {
    skua_index_manifest *manifest = SKUA_NEW(arena, skua_index_manifest);
    *out = manifest;
    return skua_index_manifest_decode(cx, arena, what->manifest_id, bytes, manifest);
}

static skua_status decode_head(skua_ctx *cx, skua_arena *arena, const wanted *what, skua_bytes bytes,
                               const void **out) {
    return skua_pack_decode_head(cx, arena, what->pack, bytes, (const skua_pack_head **)out);
}

static skua_status check_pages(skua_ctx *cx, skua_arena *arena, const wanted *what, skua_bytes bytes,
                               const void **out) {
    *out = bytes.data;
    return skua_pack_check_pages(cx, what->pack, what->span, bytes);
}

static skua_status load_step(skua_ctx *cx, const void *request, skua_load *load) {
    const wanted *what = request;
    skua_read *read;
    SKUA_TRY(skua_load_read(cx, load, &what->read, &load->state, &read));
    if (!read)
        return SKUA_OK;
    SKUA_COUNT(cx, what->read.counters, index_bytes_read, read->bytes.size);
    const void *value = NULL;
    SKUA_TRY(what->decode(cx, load->arena, what, skua_read_keep(load->arena, read).bytes, &value));
    load->value = value;
    return SKUA_OK;
}

static skua_status advance(skua_ctx *cx, skua_index_view *view, wanted what, skua_cached **held) {
    what.read.counters = view->counters;
    if (!*held) {
        uint64_t variant[] = {what.read.offset, what.read.length};
        *held = skua_cached_new(view->arena);
        SKUA_TRY(skua_file_hold(cx, what.decode == check_pages ? SKUA_CACHE_FILE_METADATA : SKUA_CACHE_TABLE_METADATA,
                                &what.read.file, (skua_bytes){(const uint8_t *)variant, sizeof variant}, view->wake,
                                *held));
    }
    return skua_cached_advance(cx, *held, load_step, &what);
}

/* ---- Opening ---- */

static bool wants_field(const skua_index_view *view, uint32_t field) {
    SKUA_EACH(own, view->fields)
        if (*own == field)
            return true;
    return false;
}

static bool wants_any(const skua_index_view *view, const skua_index_definitions *definitions) {
    SKUA_EACH(definition, definitions->all)
        if (wants_field(view, definition->field))
            return true;
    return false;
}

static void add_shelf(skua_index_view *view, skua_index_place place) {
    if (place.folder)
        SKUA_PUSH(view->arena, &view->shelves, skua_arena_copy(view->arena, &(shelf){place}, sizeof(shelf)));
}

skua_index_view *skua_index_view_open(skua_ctx *cx, skua_arena *arena, const skua_table *table, skua_positions fields,
                                      skua_counters *counters, skua_signal *wake) {
    skua_index_view *view = SKUA_NEW(arena, skua_index_view);
    *view = (skua_index_view){table, arena, counters, wake, fields};
    skua_index_definitions definitions;
    bool is_sure =
        skua_index_definitions_of(cx, arena, &table->schema, table->index_home->options, &definitions) == SKUA_OK;
    if (definitions.are_ignored)
        return NULL;
    add_shelf(view, skua_outside_index_place(cx, arena, table));
    /* An option that names no column may be of one that another engine has renamed, whose indexes still serve. */
    if (!is_sure || wants_any(view, &definitions))
        add_shelf(view, skua_own_index_place(arena, table));
    return view->shelves.count > 0 ? view : NULL;
}

/* ---- Loading ---- */

static void add_pack(skua_index_view *view, skua_index_place place, const skua_pack *pack) {
    SKUA_EACH(field, view->fields) {
        if (skua_schema_field(&view->table->schema, *field)->id != pack->field_id)
            continue;
        skua_viewed_pack viewed = {*pack, skua_index_pack_file(view->arena, place, pack->id), *field,
                                   skua_column_meanings_of(view->table, *field)};
        viewed.file.size_hint = pack->size_bytes;
        SKUA_PUSH(view->arena, &view->packs, skua_arena_copy(view->arena, &viewed, sizeof viewed));
        return;
    }
}

static skua_status load_shelf(skua_ctx *cx, skua_index_view *view, shelf *self) {
    SKUA_SCOPED(skua_arena) scratch = skua_arena_for(cx);
    skua_read read = {skua_index_pointer_file(&scratch, self->place), SKUA_READ_WHOLE, .skips_file_cache = true};
    SKUA_TRY(advance(cx, view, (wanted){read, .decode = decode_pointer}, &self->pointer));
    const uint64_t *id = self->pointer->value;
    if (!id)
        return SKUA_OK;
    read.file = skua_index_manifest_file(&scratch, self->place, *id);
    SKUA_TRY(advance(cx, view, (wanted){read, *id, .decode = decode_manifest}, &self->manifest));
    const skua_index_manifest *manifest = self->manifest->value;
    self->is_done = manifest != NULL;
    if (manifest && strcmp(manifest->table, view->table->identity) == 0)
        SKUA_EACH(pack, manifest->packs)
            add_pack(view, self->place, pack);
    return SKUA_OK;
}

void skua_index_view_give_up(skua_ctx *cx, skua_index_view *view, skua_viewed_pack *viewed) {
    SKUA_COUNT(cx, view->counters, indexes_unusable, !viewed->is_unusable);
    viewed->is_unusable = true;
}

static skua_read range_of(const skua_viewed_pack *viewed, uint64_t offset, uint64_t end) {
    return (skua_read){viewed->file, SKUA_READ_RANGE, offset, end - offset};
}

static void load_head(skua_ctx *cx, skua_index_view *view, skua_viewed_pack *viewed) {
    const skua_pack *pack = &viewed->pack;
    wanted what = {range_of(viewed, pack->size_bytes - pack->head_bytes, pack->size_bytes), .pack = pack,
                   .decode = decode_head};
    if (advance(cx, view, what, &viewed->held_head) == SKUA_OK)
        viewed->pack.head = viewed->held_head->value;
    else
        skua_index_view_give_up(cx, view, viewed);
}

skua_status skua_index_view_load(skua_ctx *cx, skua_index_view *view, bool *is_loaded) {
    *is_loaded = true;
    SKUA_EACH(each, view->shelves) {
        shelf *self = *each;
        if (!self->is_done && load_shelf(cx, view, self) != SKUA_OK) {
            SKUA_COUNT(cx, view->counters, indexes_unusable, self->manifest || cx->error.code != SKUA_UNDEFINED_FILE);
            self->is_done = true;
        }
        *is_loaded &= self->is_done;
    }
    SKUA_EACH(viewed, view->packs) {
        if (!(*viewed)->pack.head && !(*viewed)->is_unusable)
            load_head(cx, view, *viewed);
        *is_loaded &= (*viewed)->pack.head || (*viewed)->is_unusable;
    }
    return skua_poll(cx);
}

bool skua_index_view_is_empty(const skua_index_view *view) {
    return view->packs.count == 0;
}

int32_t skua_viewed_member(const skua_viewed_pack *viewed, skua_file_id file) {
    int32_t number = viewed->is_unusable ? -1 : skua_pack_find(viewed->pack.head, file);
    return number >= 0 && skua_member_is_current(&viewed->pack.head->members.items[number], viewed->meanings) ? number
                                                                                                              : -1;
}

skua_status skua_index_view_read(skua_ctx *cx, skua_index_view *view, skua_viewed_pack *viewed, skua_page_reads reads,
                                 bool *is_done) {
    const skua_pack *pack = &viewed->pack;
    *is_done = true;
    SKUA_EACH(read, reads) {
        uint64_t offset = skua_pack_page_offset(pack->head, read->span.first);
        uint64_t end = skua_pack_page_offset(pack->head, read->span.end);
        wanted what = {range_of(viewed, offset, end), .pack = pack, .span = read->span, .decode = check_pages};
        if (skua_pack_is_embedded(pack)) {
            read->bytes = (skua_bytes){pack->held.data + offset, end - offset};
        } else if (!viewed->is_unusable && advance(cx, view, what, &read->held) == SKUA_OK) {
            read->bytes = (skua_bytes){read->held->value, end - offset};
        } else {
            skua_index_view_give_up(cx, view, viewed);
        }
        *is_done &= read->bytes.data != NULL;
    }
    *is_done |= viewed->is_unusable;
    return skua_poll(cx);
}

skua_status skua_index_await(skua_ctx *cx, skua_signal *wake,
                             skua_status (*step)(skua_ctx *cx, void *context, bool *is_done), void *context) {
    for (;;) {
        uint64_t seen = skua_signal_version(wake);
        bool is_done = false;
        SKUA_TRY(step(cx, context, &is_done));
        if (is_done)
            return SKUA_OK;
        skua_park(cx, wake, seen);
        SKUA_TRY(skua_await(cx));
    }
}
