#ifndef RING_H
#define RING_H

#include <stdbool.h>

#define RING_SIZE 8

/* First in, first out. A zeroed struct is an empty ring. */
struct ring {
    int samples[RING_SIZE];
    unsigned head, tail;
};

unsigned ring_count(const struct ring *ring);
bool ring_push(struct ring *ring, int sample);
bool ring_pop(struct ring *ring, int *sample);

#endif
