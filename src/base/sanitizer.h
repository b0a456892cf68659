/* base/sanitizer.h: tells AddressSanitizer which bytes of a block are in use, so that it can see into arenas. */
#pragma once

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define SKUA_ADDRESS_SANITIZER 1
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) && !defined(SKUA_ADDRESS_SANITIZER)
#define SKUA_ADDRESS_SANITIZER 1
#endif

#ifdef SKUA_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#define SKUA_POISON(data, size) ASAN_POISON_MEMORY_REGION(data, size)
#define SKUA_UNPOISON(data, size) ASAN_UNPOISON_MEMORY_REGION(data, size)
#else
#define SKUA_ADDRESS_SANITIZER 0
#define SKUA_POISON(data, size) ((void)(data), (void)(size))
#define SKUA_UNPOISON(data, size) ((void)(data), (void)(size))
#endif
