/* puffin/roaring_format.h: the numbers of Roaring's portable form.
 * The high 32 bits of a position choose a bucket, the next 16 a container in it, which holds the low 16. */
#pragma once

enum {
    COOKIE_WITHOUT_RUNS = 12346,
    COOKIE_WITH_RUNS = 12347,
    FEWEST_CONTAINERS_WITH_OFFSETS = 4,
    CONTAINER_SPAN = 65536,
    LARGEST_ARRAY = 4096
};
