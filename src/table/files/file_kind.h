/* files/file_kind.h: what the name of a file says of its contents. Pure functions. */
#pragma once

#include "base/common.h"

typedef enum { SKUA_FILE_UNKNOWN, SKUA_FILE_PARQUET, SKUA_FILE_CSV, SKUA_FILE_JSON } skua_file_format;

typedef struct skua_file_kind {
    skua_file_format format;
    bool has_tabs;
    const char *codec; /* "gzip", "zstd" or NULL */
} skua_file_kind;

skua_file_kind skua_file_kind_of(const char *path);
/* By an extension without its dot, in any case. */
skua_file_kind skua_file_kind_named(const char *name);
/* The table function that reads it. Parquet files often have no extension, so that is the one for an unknown format. */
const char *skua_file_reader_name(skua_file_format format);
