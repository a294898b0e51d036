#include <stdio.h>
#include <string.h>

#include "table.h"

int main(void)
{
    struct table table = {0};
    char verb[8];
    unsigned parcel;
    int locker;
    while (scanf("%7s %u", verb, &parcel) == 2) {
        if (strcmp(verb, "put") == 0) {
            if (scanf("%d", &locker) != 1)
                return 1;
            if (!table_put(&table, parcel, locker))
                puts("full");
        } else if ((strcmp(verb, "take") == 0 ? table_take : table_get)(&table, parcel, &locker)) {
            printf("%d\n", locker);
        } else {
            puts("none");
        }
    }
    return 0;
}
