#include "io/remote/version.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/system.h"
#include "base/text.h"

/* With one place for each, a file that is always read after another could push that one's ETag out on every try. */
enum { ETAG_SETS = 256, ETAGS_IN_A_SET = 8, LONGEST_ETAG = 71 };

typedef struct remembered {
    uint64_t version;
    char etag[LONGEST_ETAG + 1];
} remembered;

static remembered etags[ETAG_SETS][ETAGS_IN_A_SET]; /* latest first */
static skua_mutex etags_mutex;

static remembered *set_of(uint64_t version) {
    return etags[(version >> 1) % ETAG_SETS];
}

/* The last, if it is not there. */
static size_t place_in_set(uint64_t version) {
    size_t place = 0;
    while (place + 1 < ETAGS_IN_A_SET && set_of(version)[place].version != version)
        place++;
    return place;
}

/* The file cache stores versions, so changing this makes its entries miss. */
uint64_t skua_remote_version(const char *etag, const char *last_modified, uint64_t size) {
    etag = etag ? etag : "";
    /* A listing may leave out the quotes. */
    const char *bare = etag + (etag[0] == '"');
    size_t length = strcspn(bare, "\"");
    if (length == 0 || skua_text_starts_with(etag, "W/")) {
        const char *sign = etag[0] || !last_modified ? etag : last_modified;
        return (XXH3_64bits_withSeed(sign, strlen(sign), size) | 2) & ~UINT64_C(1);
    }
    uint64_t version = XXH3_64bits_withSeed(bare, length, size) | 1;
    if (etag[0] == '"' && strlen(etag) <= LONGEST_ETAG) {
        SKUA_SCOPED(skua_guard) guard = skua_lock(&etags_mutex);
        remembered *set = set_of(version);
        memmove(set + 1, set, place_in_set(version) * sizeof *set);
        set->version = version;
        memcpy(set->etag, etag, strlen(etag) + 1);
    }
    return version;
}

const char *skua_remote_etag(skua_arena *arena, uint64_t version) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&etags_mutex);
    const remembered *slot = &set_of(version)[place_in_set(version)];
    return version && slot->version == version ? skua_arena_text(arena, slot->etag, strlen(slot->etag)) : NULL;
}
