#ifndef LAPS_H
#define LAPS_H

#include <stddef.h>

struct lap {
    int car;
    double seconds;
};

void laps_rank(struct lap *laps, size_t count);

#endif
