#include <stdio.h>
#include <stdlib.h>

#include "laps.h"

int main(int argc, char **argv)
{
    size_t count = (size_t)(argc - 1) / 2;
    struct lap *laps = calloc(count + 1, sizeof *laps);
    if (!laps)
        return 1;
    for (size_t i = 0; i < count; i++)
        laps[i] = (struct lap){atoi(argv[2 * i + 1]), atof(argv[2 * i + 2])};
    laps_rank(laps, count);
    for (size_t i = 0; i < count; i++)
        printf("car %d %.3f\n", laps[i].car, laps[i].seconds);
    free(laps);
    return 0;
}
