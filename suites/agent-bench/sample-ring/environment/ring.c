#include "ring.h"

unsigned ring_count(const struct ring *ring)
{
    return (ring->head - ring->tail) % RING_SIZE;
}

bool ring_push(struct ring *ring, int sample)
{
    if (ring_count(ring) == RING_SIZE)
        return false;
    ring->samples[ring->head] = sample;
    ring->head = (ring->head + 1) % RING_SIZE;
    return true;
}

bool ring_pop(struct ring *ring, int *sample)
{
    if (ring_count(ring) == 0)
        return false;
    *sample = ring->samples[ring->tail];
    ring->tail = (ring->tail + 1) % RING_SIZE;
    return true;
}
