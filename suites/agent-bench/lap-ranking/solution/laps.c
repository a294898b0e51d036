#include <stdlib.h>

#include "laps.h"

static int compare(const struct lap *a, const struct lap *b)
{
    int order = (a->seconds > b->seconds) - (a->seconds < b->seconds);
    return order ? order : (a->car > b->car) - (a->car < b->car);
}

void laps_rank(struct lap *laps, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct lap lap = laps[i];
        size_t j = i;
        for (; j > 0 && compare(&laps[j - 1], &lap) > 0; j--)
            laps[j] = laps[j - 1];
        laps[j] = lap;
    }
}
