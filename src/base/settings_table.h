/* base/settings_table.h: the one table that names the settings, and their values as text.
 * SET, SHOW, skua_settings() and the manual all read it. It never changes, so any thread may use it. */
#pragma once

#include "base/settings.h"

typedef enum {
    SKUA_SETTING_SWITCH,   /* bool */
    SKUA_SETTING_INTEGER,  /* int64_t */
    SKUA_SETTING_SIZE,     /* int64_t, in bytes */
    SKUA_SETTING_DURATION, /* int64_t, in milliseconds */
    SKUA_SETTING_TEXT      /* an array of char */
} skua_setting_kind;

enum { SKUA_SETTING_TEXT_SIZE = 256, SKUA_MAX_SETTINGS = 64 };

typedef struct skua_setting {
    const char *name;
    skua_setting_kind kind;
    size_t offset; /* in skua_settings */
    size_t size;
    const char *description;
    const char *machine_default; /* in words, where the default depends on the machine */
    bool is_global;              /* it concerns the whole database, so every SET of it is a SET GLOBAL */
    int64_t min;
    int64_t max;
    /* For text: checks the value, and may replace it with its usual spelling. */
    SKUA_MUST skua_status (*check)(skua_ctx *cx, const char **text);
} skua_setting;

typedef struct skua_setting_text {
    char text[SKUA_SETTING_TEXT_SIZE];
} skua_setting_text;

/* In the order of their names; NULL past the last. */
const skua_setting *skua_setting_at(size_t index);
size_t skua_setting_index(const skua_setting *setting);
/* An unknown name fails with the nearest one as a hint. */
SKUA_MUST skua_status skua_setting_find(skua_ctx *cx, const char *name, const skua_setting **out);
const char *skua_setting_kind_name(skua_setting_kind kind);

/* Leaves `settings` as it was if the text is not a value of the setting. */
SKUA_MUST skua_status skua_setting_assign(skua_ctx *cx, const skua_setting *setting, const char *text,
                                          skua_settings *settings);
void skua_setting_copy(const skua_setting *setting, const skua_settings *from, skua_settings *to);
/* Assigning this text gives the same value. */
skua_setting_text skua_setting_show(const skua_setting *setting, const skua_settings *settings);

/* Bytes, written as for a setting: "512MB". */
bool skua_size_parse(const char *text, int64_t *out);
