#include "parquet_sample.h"

#include "base/buffer.h"
#include "format/parquet/page.h"
#include "format/parquet/schema.h"

static const char *const column_names[] = {"id", "digit"};
enum { COLUMN_COUNT = SKUA_COUNT_OF(column_names), MAGIC_BYTES = 4 };

static void put_number(skua_buffer *out, int64_t number) {
    uint64_t coded = (uint64_t)number << 1;
    for (; coded >= 0x80; coded >>= 7)
        skua_buffer_append_byte(out, (char)(coded | 0x80));
    skua_buffer_append_byte(out, (char)coded);
}

/* The long form of a field's header, which does not depend on the field before. */
static void put_field(skua_buffer *out, int id, skua_thrift_type type) {
    skua_buffer_append_byte(out, (char)type);
    put_number(out, id);
}

static void put_integer(skua_buffer *out, int id, int64_t value) {
    put_field(out, id, SKUA_THRIFT_I64);
    put_number(out, value);
}

static void put_name(skua_buffer *out, const char *name) {
    put_field(out, 4, SKUA_THRIFT_BINARY);
    skua_buffer_append_byte(out, (char)strlen(name));
    skua_buffer_append_text(out, name);
}

static void begin_list(skua_buffer *out, int id, skua_thrift_type type, int64_t count) {
    put_field(out, id, SKUA_THRIFT_LIST);
    skua_buffer_append_byte(out, (char)(0xF0 | type));
    for (; count >= 0x80; count >>= 7)
        skua_buffer_append_byte(out, (char)(count | 0x80));
    skua_buffer_append_byte(out, (char)count);
}

static void end_struct(skua_buffer *out) {
    skua_buffer_append_byte(out, SKUA_THRIFT_STOP);
}

static void put_page(skua_buffer *out, int column, int64_t first_id, int64_t count) {
    put_integer(out, 1, SKUA_PARQUET_DATA_PAGE);
    put_integer(out, 2, count * 8);
    put_integer(out, 3, count * 8);
    put_field(out, 5, SKUA_THRIFT_STRUCT);
    put_integer(out, 1, count);
    put_integer(out, 2, SKUA_PARQUET_PLAIN);
    end_struct(out);
    end_struct(out);
    for (int64_t id = first_id; id < first_id + count; id++)
        skua_buffer_append(out, &(int64_t){column == 0 ? id : id % 10}, sizeof id);
}

/* Of the pages' locations it gives only their first rows. */
static void put_offset_index(skua_buffer *out, int64_t page_count) {
    begin_list(out, 1, SKUA_THRIFT_STRUCT, page_count);
    for (int64_t page = 0; page < page_count; page++) {
        put_integer(out, 3, page * PARQUET_SAMPLE_PAGE_ROWS);
        end_struct(out);
    }
    end_struct(out);
}

static void put_column_index(skua_buffer *out, int64_t first_id, int64_t page_count) {
    begin_list(out, 1, SKUA_THRIFT_FALSE, page_count);
    for (int64_t page = 0; page < page_count; page++)
        skua_buffer_append_byte(out, SKUA_THRIFT_FALSE);
    for (int is_max = 0; is_max <= 1; is_max++) {
        begin_list(out, 2 + is_max, SKUA_THRIFT_BINARY, page_count);
        for (int64_t page = 0; page < page_count; page++) {
            int64_t bound = first_id + (page + is_max) * PARQUET_SAMPLE_PAGE_ROWS - is_max;
            skua_buffer_append_byte(out, sizeof bound);
            skua_buffer_append(out, &bound, sizeof bound);
        }
    }
    end_struct(out);
}

static void put_footer(skua_buffer *out, int64_t row_count, int64_t column_index_offset, const int64_t *offsets) {
    begin_list(out, 2, SKUA_THRIFT_STRUCT, 1 + COLUMN_COUNT);
    put_name(out, "schema");
    put_integer(out, 5, COLUMN_COUNT);
    end_struct(out);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        put_integer(out, 1, SKUA_PARQUET_INT64);
        put_name(out, column_names[column]);
        end_struct(out);
    }
    put_integer(out, 3, row_count);
    begin_list(out, 4, SKUA_THRIFT_STRUCT, 1);
    begin_list(out, 1, SKUA_THRIFT_STRUCT, COLUMN_COUNT);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (column == 0) {
            put_integer(out, 4, MAGIC_BYTES);
            put_integer(out, 5, column_index_offset - MAGIC_BYTES);
            put_integer(out, 6, column_index_offset);
            put_integer(out, 7, offsets[0] - column_index_offset);
        }
        put_field(out, 3, SKUA_THRIFT_STRUCT);
        put_integer(out, 1, SKUA_PARQUET_INT64);
        put_integer(out, 4, 0);
        put_integer(out, 5, row_count);
        put_integer(out, 7, offsets[column + 1] - offsets[column]);
        put_integer(out, 9, offsets[column]);
        end_struct(out);
        end_struct(out);
    }
    put_integer(out, 3, row_count);
    end_struct(out);
    begin_list(out, 7, SKUA_THRIFT_STRUCT, COLUMN_COUNT);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        put_field(out, 1, SKUA_THRIFT_STRUCT);
        end_struct(out);
        end_struct(out);
    }
    end_struct(out);
}

skua_bytes parquet_sample(skua_arena *arena, int64_t first_id, int64_t row_count) {
    SKUA_SCOPED(skua_buffer) out = {0};
    skua_buffer_append_text(&out, "PAR1");
    /* The index goes first, so that it does not come with the footer. */
    int64_t page_count = (row_count + PARQUET_SAMPLE_PAGE_ROWS - 1) / PARQUET_SAMPLE_PAGE_ROWS;
    put_offset_index(&out, page_count);
    int64_t column_index_offset = (int64_t)out.size;
    put_column_index(&out, first_id, page_count);
    int64_t offsets[COLUMN_COUNT + 1] = {(int64_t)out.size};
    for (int column = 0; column < COLUMN_COUNT; column++) {
        for (int64_t done = 0; done < row_count; done += PARQUET_SAMPLE_PAGE_ROWS)
            put_page(&out, column, first_id + done, SKUA_MIN(row_count - done, PARQUET_SAMPLE_PAGE_ROWS));
        offsets[column + 1] = (int64_t)out.size;
    }
    put_footer(&out, row_count, column_index_offset, offsets);
    skua_buffer_append(&out, &(uint32_t){(uint32_t)(out.size - (size_t)offsets[COLUMN_COUNT])}, sizeof(uint32_t));
    skua_buffer_append_text(&out, "PAR1");
    return (skua_bytes){skua_arena_copy(arena, out.block.data, out.size), out.size};
}
