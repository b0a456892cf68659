#include "base/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/system.h"

enum { HUGE_PAGE_BYTES = 2 * 1024 * 1024, SLAB_UNITS = HUGE_PAGE_BYTES / SKUA_PAGE_UNIT_BYTES, SHELF_COUNT = 32 };
/* Fresh pages can cost more than the work that fills them. So beyond these bytes, what stays idle so long goes back. */
static const size_t LASTING_IDLE_BYTES = (size_t)256 * 1024 * 1024;
enum { IDLE_PERIOD_US = 10 * 1000 * 1000 };

/* A mapping. One of a single huge page may serve as a slab of units. */
typedef struct region {
    uint8_t *data;
    size_t size;
    uint32_t free_units; /* a bit for each */
    struct shelf *shelf; /* of a slab */
    struct region *next;
    struct region **link;
} region;

/* Threads cut units from slabs of their own, and so meet only over whole regions. Its lock comes before that one. */
typedef struct shelf {
    _Alignas(64) skua_mutex mutex;
    region *slabs[SLAB_UNITS]; /* by their longest run of free units */
} shelf;

static shelf shelves[SHELF_COUNT];

static struct {
    skua_mutex mutex;
    region *idle; /* latest first */
    size_t idle_bytes;
    size_t least_idle_bytes; /* in this period */
    bool has_trimmer;
    size_t busy_bytes;
    size_t peak_bytes;
} pages;

static void link_region(region **list, region *item) {
    item->next = *list;
    item->link = list;
    if (item->next)
        item->next->link = &item->next;
    *list = item;
}

static void unlink_region(region *item) {
    *item->link = item->next;
    if (item->next)
        item->next->link = item->link;
}

static region *map_region(size_t size) {
    region *item = calloc(1, sizeof *item);
    if (!item)
        return NULL;
    uint8_t *mapped = mmap(NULL, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        free(item);
        return NULL;
    }
    size_t lead = skua_round_up((size_t)mapped, HUGE_PAGE_BYTES) - (size_t)mapped;
    if (lead > 0)
        munmap(mapped, lead);
    munmap(mapped + lead + size, HUGE_PAGE_BYTES - lead);
    item->data = mapped + lead;
    item->size = size;
    madvise(item->data, size, MADV_HUGEPAGE);
    return item;
}

static void unmap_idle_beyond(size_t kept_bytes) {
    for (region *item = pages.idle, *next; item && pages.idle_bytes > kept_bytes; item = next) {
        size_t excess = SKUA_MIN(item->size, skua_round_up(pages.idle_bytes - kept_bytes, HUGE_PAGE_BYTES));
        next = item->next;
        item->size -= excess;
        pages.idle_bytes -= excess;
        munmap(item->data + item->size, excess);
        if (item->size == 0) {
            unlink_region(item);
            free(item);
        }
    }
}

static void *trim_periodically(void *unused) {
    for (;;) {
        skua_sleep_us(IDLE_PERIOD_US);
        SKUA_SCOPED(skua_guard) guard = skua_lock(&pages.mutex);
        unmap_idle_beyond(SKUA_MAX(pages.idle_bytes - pages.least_idle_bytes, LASTING_IDLE_BYTES));
        pages.least_idle_bytes = pages.idle_bytes;
        pages.has_trimmer = pages.idle_bytes > LASTING_IDLE_BYTES;
        if (!pages.has_trimmer)
            return NULL;
    }
}

static void before_fork(void) {
    for (size_t index = 0; index < SHELF_COUNT; index++)
        skua_lock(&shelves[index].mutex);
    skua_lock(&pages.mutex);
}

static void after_fork(void) {
    skua_guard_release(&(skua_guard){&pages.mutex});
    for (size_t index = 0; index < SHELF_COUNT; index++)
        skua_guard_release(&(skua_guard){&shelves[index].mutex});
}

static void after_fork_in_child(void) {
    pages.has_trimmer = false;
    unmap_idle_beyond(0);
    pages.least_idle_bytes = 0;
    after_fork();
}

static void start_trimmer(void) {
    static bool is_ready_for_forks;
    is_ready_for_forks = is_ready_for_forks || pthread_atfork(before_fork, after_fork, after_fork_in_child) == 0;
    skua_thread trimmer;
    pages.least_idle_bytes = 0;
    pages.has_trimmer = is_ready_for_forks && skua_thread_start(&trimmer, trim_periodically, NULL);
    if (pages.has_trimmer)
        pthread_detach(trimmer.handle);
    else
        unmap_idle_beyond(LASTING_IDLE_BYTES);
}

/* Takes the smallest idle region that is large enough, and leaves what it does not need of it idle. */
static region *reuse_region(size_t size) {
    region *best = NULL;
    for (region *item = pages.idle; item && !(best && best->size == size); item = item->next)
        if (item->size >= size && (!best || item->size < best->size))
            best = item;
    if (!best)
        return NULL;
    if (best->size == size) {
        unlink_region(best);
    } else {
        region *tail = calloc(1, sizeof *tail);
        if (!tail)
            return NULL;
        best->size -= size;
        *tail = (region){.data = best->data + best->size, .size = size};
        best = tail;
    }
    pages.idle_bytes -= size;
    return best;
}

static region *take_region(size_t size) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pages.mutex);
    region *item = reuse_region(size);
    if (!item) {
        size_t busy_bytes = pages.busy_bytes + size;
        unmap_idle_beyond(pages.peak_bytes > busy_bytes ? pages.peak_bytes - busy_bytes : 0);
        item = map_region(size);
    }
    pages.least_idle_bytes = SKUA_MIN(pages.least_idle_bytes, pages.idle_bytes);
    if (!item)
        return NULL;
    pages.busy_bytes += size;
    pages.peak_bytes = SKUA_MAX(pages.peak_bytes, pages.busy_bytes);
    return item;
}

static void give_back_region(region *item) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&pages.mutex);
    pages.busy_bytes -= item->size;
    pages.idle_bytes += item->size;
    for (region *other = pages.idle, *next; other; other = next) {
        next = other->next;
        if (other->data + other->size != item->data && item->data + item->size != other->data)
            continue;
        item->data = SKUA_MIN(item->data, other->data);
        item->size += other->size;
        unlink_region(other);
        free(other);
    }
    link_region(&pages.idle, item);
    if (pages.idle_bytes > LASTING_IDLE_BYTES && !pages.has_trimmer)
        start_trimmer();
}

static void link_slab(region *slab) {
    size_t longest_run = 0;
    for (uint32_t runs = slab->free_units; runs; runs &= runs >> 1)
        longest_run++;
    link_region(&slab->shelf->slabs[longest_run], slab);
}

static uint32_t unit_mask(size_t first, size_t count) {
    return ((UINT32_C(1) << count) - 1) << first;
}

static shelf *own_shelf(void) {
    static _Atomic uint32_t thread_count;
    static _Thread_local shelf *own;
    if (!own)
        own = &shelves[thread_count++ % SHELF_COUNT];
    return own;
}

static uint8_t *take_units(size_t count, void **origin) {
    shelf *own = own_shelf();
    SKUA_SCOPED(skua_guard) guard = skua_lock(&own->mutex);
    region *slab = NULL;
    for (size_t run = count; run < SLAB_UNITS && !slab; run++)
        slab = own->slabs[run];
    if (slab) {
        unlink_region(slab);
    } else {
        slab = take_region(HUGE_PAGE_BYTES);
        if (!slab)
            return NULL;
        slab->free_units = UINT32_MAX;
        slab->shelf = own;
    }
    size_t first = 0;
    while (unit_mask(first, count) & ~slab->free_units)
        first++;
    slab->free_units &= ~unit_mask(first, count);
    uint8_t *data = slab->data + first * SKUA_PAGE_UNIT_BYTES;
    *origin = slab;
    link_slab(slab);
    return data;
}

size_t skua_pages_size(size_t size) {
    return skua_round_up(size, size < HUGE_PAGE_BYTES ? SKUA_PAGE_UNIT_BYTES : HUGE_PAGE_BYTES);
}

uint8_t *skua_pages_take(size_t size, void **origin) {
    if (size < HUGE_PAGE_BYTES)
        return take_units(size / SKUA_PAGE_UNIT_BYTES, origin);
    region *item = take_region(size);
    *origin = item;
    return item ? item->data : NULL;
}

/* True if that leaves the slab free, and on no shelf. */
static bool give_back_units(region *slab, size_t first, size_t count) {
    SKUA_SCOPED(skua_guard) guard = skua_lock(&slab->shelf->mutex);
    unlink_region(slab);
    slab->free_units |= unit_mask(first, count);
    if (slab->free_units != UINT32_MAX)
        link_slab(slab);
    return slab->free_units == UINT32_MAX;
}

void skua_pages_give_back(const uint8_t *data, size_t size, void *origin) {
    region *item = origin;
    if (size >= HUGE_PAGE_BYTES ||
        give_back_units(item, (size_t)(data - item->data) / SKUA_PAGE_UNIT_BYTES, size / SKUA_PAGE_UNIT_BYTES))
        give_back_region(item);
}
