/* table/schema.h: numbers for the columns that a scan can give: the table's own, from 0, and after them every field
 * that lies inside them through STRUCTs alone. Such a field is NULL wherever a struct around it is. */
#pragma once

#include "vector/vector.h"

/* NULL if there is no such number. */
const skua_field *skua_schema_field(const skua_fields *schema, uint32_t number);
/* The number of the field at `position` in a STRUCT. */
uint32_t skua_schema_child(const skua_fields *schema, uint32_t number, uint32_t position);
/* The position of the table's column, and then of each field on the way down. */
skua_positions skua_schema_path(skua_arena *arena, const skua_fields *schema, uint32_t number);
/* "address.city" */
const char *skua_schema_name(skua_arena *arena, const skua_fields *schema, uint32_t number);
/* The position in `others` of the field that goes by the name of one of `fields`, or -1. Case is ignored unless it
 * tells fields apart. */
int32_t skua_field_partner(const skua_fields *fields, uint32_t position, const skua_fields *others);
/* Whether any scalar in it is not `is_unread`. */
bool skua_field_is_read(const skua_field *field);
/* A copy of the field as a scan gives it: under that name, required only if all around it are, and with `is_unread` on
 * the scalars of those numbers, which ascend. */
const skua_field *skua_schema_scanned_field(skua_arena *arena, const skua_fields *schema, uint32_t number,
                                            skua_positions unread_leaves);

#define SKUA_UNITING_HINT "With union_by_name => true, the table has the columns and types of all its files."
