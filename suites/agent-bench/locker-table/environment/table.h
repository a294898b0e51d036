#ifndef TABLE_H
#define TABLE_H

#include <stdbool.h>

#define SLOTS 16

/* Maps up to SLOTS parcels at a time to lockers. A zeroed struct is empty. */
struct table {
    struct slot {
        bool used;
        unsigned parcel;
        int locker;
    } slots[SLOTS];
};

/* Adds a parcel or changes its locker. False only for a new parcel in a full table. */
bool table_put(struct table *table, unsigned parcel, int locker);
/* False if the parcel is absent. */
bool table_get(struct table *table, unsigned parcel, int *locker);
/* Like table_get, and the parcel is absent afterwards. */
bool table_take(struct table *table, unsigned parcel, int *locker);

#endif
