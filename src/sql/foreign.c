#include "sql/foreign.h"

#include "expr/registry.h"

static const char PIVOT_HINT[] = "Write an aggregate with FILTER (WHERE ...) for each column.";
static const char LIMIT_HINT[] = "Write LIMIT and a number of rows.";
static const char REGEX_HINT[] = "Use LIKE, or ~ with a regular expression.";
static const char PATH_HINT[] = "Use json_extract or json_exists, with a path of keys and positions.";

const skua_foreign_phrase skua_foreign_phrases[] = {
    {0, "PIVOT", NULL, PIVOT_HINT},
    {0, "UNPIVOT"},
    {2, "SET VARIABLE"},
    {2, "WITH FUNCTION", NULL, "Use CREATE TEMPORARY FUNCTION."},
    {0, "USING KEY"},
    {2, "SELECT TOP", NULL, LIMIT_HINT},
    {1, "SELECT FROM", "an empty select list"},
    {1, "* LIKE", "choosing columns by a pattern"},
    {1, "* ILIKE", "choosing columns by a pattern"},
    {1, "* SIMILAR TO", "choosing columns by a pattern"},
    {1, "MINUS SELECT", "MINUS", "Write EXCEPT."},
    {0, "PERCENT", "a limit in percent", LIMIT_HINT},
    {1, "ROWS FROM"},
    {0, "TABLE (", "TABLE(...) around a table function"},
    {1, "CROSS APPLY", NULL, "Write CROSS JOIN LATERAL."},
    {0, "OUTER APPLY", NULL, "Write LEFT JOIN LATERAL ... ON true."},
    {1, "DIV", NULL, "Write //."},
    {0, "#", "a column by its number", "Write its name."},
    {0, "$", "a parameter with a name", "Write $1 or ?."},
    {1, "GLOB", NULL, REGEX_HINT},
    {1, "RLIKE", NULL, REGEX_HINT},
    {1, "REGEXP", NULL, REGEX_HINT},
    {1, "~ ANY"},
    {1, "~ ALL"},
    {1, "~* ANY"},
    {1, "~* ALL"},
    {1, "AT LOCAL", NULL, "Write AT TIME ZONE current_timezone()."},
    {1, "IS JSON", NULL, "Use json_valid."},
    {2, "IS NOT JSON", NULL, "Use json_valid."},
    {2, "FROM LAST OVER", "FROM LAST"},
    {2, "FROM FIRST OVER", "FROM FIRST"},
    {1, "OPERATOR (", "OPERATOR(...)"},
    {1, "VARIADIC"},
    {0, "@ @", "operator @@"},
    {0, "NOT NULL", "NOT NULL as a test", "Write IS NOT NULL."},
    {1, "< ->", "operator <->", "Use list_distance."},
    {1, "<= >", "operator <=>", "Use IS NOT DISTINCT FROM, or list_cosine_similarity."},
    {0, "!", "operator !", "Use factorial, or NOT."},
    {0, "RETURNING"},
    {0, "PASSING"},
    {0, "WITH WRAPPER"},
    {0, "WITH ARRAY WRAPPER"},
    {0, "WITH CONDITIONAL", "WITH CONDITIONAL WRAPPER"},
    {0, "WITH UNCONDITIONAL", "WITH UNCONDITIONAL WRAPPER"},
    {0, "OMIT QUOTES"},
    {0, "NULL ON", "ON NULL, ON EMPTY or ON ERROR"},
    {0, "ABSENT ON", "ON NULL, ON EMPTY or ON ERROR"},
    {0, "ERROR ON", "ON NULL, ON EMPTY or ON ERROR"},
    {0, "FORMAT JSON"},
    {0},
};

skua_status skua_refuse_foreign_function(skua_ctx *cx, const char *name, skua_span span) {
    static const struct {
        const char *names;
        const char *hint;
    } groups[] = {
        {"columns", "List the columns, or use * with EXCLUDE."},
        {"reduce list_reduce array_reduce reduce_agg", "Use list_aggregate, or UNNEST and an aggregate."},
        {"zip_with map_zip_with transform_keys", "Use list_transform over zip or map_entries."},
        {"jsonb_path_query jsonb_path_query_array jsonb_path_query_first jsonb_path_exists jsonb_path_match",
         PATH_HINT},
        {"jsonb_set jsonb_insert jsonb_strip_nulls json_strip_nulls json_merge_patch",
         "Build the value anew with json_build_object."},
        {"from_json json_transform json_populate_record jsonb_populate_record", "Cast the JSON to a struct."},
        {"at_timezone", "Write time AT TIME ZONE zone for the local time there."},
        {"approx_top_k approx_most_frequent", "Use histogram, or GROUP BY with ORDER BY count(*) DESC."},
        {"digest", "Use md5, sha1, sha256 or sha512."},
        {"daterange tsrange tstzrange int4range int8range numrange", "Use BETWEEN or OVERLAPS."},
        {"to_tsvector to_tsquery plainto_tsquery websearch_to_tsquery similarity", REGEX_HINT},
        {"setseed nextval currval current_database current_schema current_schemas getvariable pg_sleep"},
    };
    for (size_t index = 0; index < SKUA_COUNT_OF(groups); index++) {
        if (!skua_is_among_aliases(name, groups[index].names))
            continue;
        skua_error_set(cx, SKUA_NOT_SUPPORTED, span, "function \"%s\" is not supported", name);
        if (groups[index].hint)
            skua_error_hint(cx, "%s", groups[index].hint);
        return SKUA_FAILED;
    }
    return SKUA_OK;
}

skua_status skua_refuse_foreign_value(skua_ctx *cx, const char *name, skua_span span) {
    if (skua_is_among_aliases(name, "current_user session_user current_role current_schema current_catalog"))
        return skua_fail_at(cx, SKUA_NOT_SUPPORTED, span, "%s is not supported", name);
    return SKUA_OK;
}
