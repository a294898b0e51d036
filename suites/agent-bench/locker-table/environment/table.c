#include <stddef.h>

#include "table.h"

static struct slot *probe(struct table *table, unsigned parcel)
{
    for (unsigned step = 0; step < SLOTS; step++) {
        struct slot *slot = &table->slots[(parcel + step) % SLOTS];
        if (!slot->used || slot->parcel == parcel)
            return slot;
    }
    return NULL;
}

bool table_put(struct table *table, unsigned parcel, int locker)
{
    struct slot *slot = probe(table, parcel);
    if (!slot)
        return false;
    *slot = (struct slot){true, parcel, locker};
    return true;
}

bool table_get(struct table *table, unsigned parcel, int *locker)
{
    struct slot *slot = probe(table, parcel);
    if (!slot || !slot->used)
        return false;
    *locker = slot->locker;
    return true;
}

bool table_take(struct table *table, unsigned parcel, int *locker)
{
    if (!table_get(table, parcel, locker))
        return false;
    probe(table, parcel)->used = false;
    return true;
}
