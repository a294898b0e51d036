#include "ring.h"

unsigned ring_count(const struct ring *ring)
{
    return ring->head - ring->tail;
}

bool ring_push(struct ring *ring, int sample)
{
    if (ring_count(ring) == RING_SIZE)
        return false;
    ring->samples[ring->head++ % RING_SIZE] = sample;
    return true;
}

bool ring_pop(struct ring *ring, int *sample)
{
    if (ring_count(ring) == 0)
        return false;
    *sample = ring->samples[ring->tail++ % RING_SIZE];
    return true;
}
