/* Turns what samples and scans find in text files into notices. */
#include "table/files/text_scan.h"

enum { MOST_NOTICES = 20 };

uint32_t skua_text_table_find(skua_text_table *table, uint32_t file, uint32_t findings) {
    uint32_t all = atomic_fetch_or(&table->files[file].findings, findings) | findings;
    table->has_new_findings = true;
    return all;
}

void skua_text_table_tell(skua_text_table *table, uint32_t file, const char *text) {
    const skua_text_file *told = &table->files[file];
    if (table->base.notices.count < MOST_NOTICES)
        SKUA_PUSH(table->arena, &table->base.notices,
                  skua_arena_format(table->arena, "%s file \"%s\": %s", told->kind, told->path, text));
    else if (table->base.notices.count == MOST_NOTICES)
        SKUA_PUSH(table->arena, &table->base.notices, "further notices are left out; read a file alone to see its own");
}

static void tell_encoding(skua_text_table *table, uint32_t file, skua_encoding encoding) {
    skua_text_table_tell(table, file,
                         skua_arena_format(table->arena, "read as %s; the option encoding overrides this",
                                           skua_encoding_name(encoding)));
}

void skua_text_table_tell_encoding(skua_text_table *table, uint32_t file) {
    if (table->files[file].guessed_encoding != SKUA_ENCODING_UNKNOWN)
        tell_encoding(table, file, table->files[file].guessed_encoding);
}

void skua_text_table_update_notices(skua_table *base) {
    skua_text_table *table = SKUA_CONTAINER(base, skua_text_table, base);
    if (!atomic_exchange(&table->has_new_findings, false))
        return;
    for (uint32_t file = 0; file < table->set.files.count; file++) {
        uint32_t news = table->files[file].findings & ~table->files[file].told_findings;
        table->files[file].told_findings |= news;
        if (news & SKUA_FOUND_WINDOWS_1252)
            tell_encoding(table, file, SKUA_WINDOWS_1252);
        if (table->format->tell)
            table->format->tell(table, file, news);
    }
}
