#include "kernel/date_field.h"

#include "vector/calendar.h"

static void year(const int32_t *restrict days, size_t count, int64_t *restrict out) {
    for (size_t row = 0; row < count; row++) {
        int32_t astronomical = skua_civil_from_days(days[row]).year;
        out[row] = astronomical - (astronomical <= 0);
    }
}

static void quarter(const int32_t *restrict days, size_t count, int64_t *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = (skua_civil_from_days(days[row]).month + 2) / 3;
}

static void month(const int32_t *restrict days, size_t count, int64_t *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = skua_civil_from_days(days[row]).month;
}

static void day(const int32_t *restrict days, size_t count, int64_t *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = skua_civil_from_days(days[row]).day;
}

static void days_of_timestamps(const int64_t *restrict micros, size_t count, int32_t *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = skua_timestamp_days(micros[row]);
}

/* The field counts `unit_us` within `period_us`. */
SKUA_INLINE void clock_field(const int64_t *restrict micros, size_t count, int64_t unit_us, int64_t period_us,
                             int64_t *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = (int64_t)((uint64_t)skua_floor_modulo(micros[row], period_us) / (uint64_t)unit_us);
}

static void hour(const int64_t *micros, size_t count, int64_t *out) {
    clock_field(micros, count, SKUA_MICROS_PER_HOUR, SKUA_MICROS_PER_DAY, out);
}

static void minute(const int64_t *micros, size_t count, int64_t *out) {
    clock_field(micros, count, SKUA_MICROS_PER_MINUTE, SKUA_MICROS_PER_HOUR, out);
}

SKUA_DEFINE_KERNELS(date_field) = {year, quarter, month, day, days_of_timestamps, hour, minute};
