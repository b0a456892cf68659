#include "cli/libedit.h"

#include <dlfcn.h>

static skua_status fail_loading(skua_ctx *cx) {
    skua_error_set(cx, SKUA_UNDEFINED_FILE, (skua_span){0}, "the shell could not load libedit: %s", dlerror());
    skua_error_hint(cx, "Install libedit, or give statements with -c, with -f or on a pipe.");
    return SKUA_FAILED;
}

static skua_status find(skua_ctx *cx, void *library, const char *name, void *out) {
    void *function = dlsym(library, name);
    memcpy(out, (const void *)&function, sizeof function);
    return function ? SKUA_OK : fail_loading(cx);
}

skua_status skua_libedit_load(skua_ctx *cx, skua_libedit *out) {
    void *library = dlopen("libedit.so.2", RTLD_NOW); /* Debian's name; other systems keep the upstream one */
    if (!library)
        library = dlopen("libedit.so.0", RTLD_NOW);
    if (!library)
        return fail_loading(cx);
#define FIND(name) SKUA_TRY(find(cx, library, #name, (void *)&out->name));
    SKUA_LIBEDIT_FUNCTIONS(FIND)
    return SKUA_OK;
}
