#include "io/aws/time_text.h"

#include <time.h>

bool skua_parse_aws_time(const char *text, int64_t *wall_us) {
    struct tm fields = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
    int64_t fraction_us = 0;
    if (rest && rest[0] == '.') {
        rest++;
        for (int64_t unit_us = 100000; *rest >= '0' && *rest <= '9'; unit_us /= 10)
            fraction_us += (*rest++ - '0') * unit_us;
    }
    if (!rest || !strptime(rest, "%z", &zone))
        return false;
    *wall_us = ((int64_t)timegm(&fields) - zone.tm_gmtoff) * 1000000 + fraction_us;
    return true;
}
