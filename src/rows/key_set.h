/* rows/key_set.h: a summary of the values of one join key. */
#pragma once

typedef struct skua_key_set skua_key_set;
