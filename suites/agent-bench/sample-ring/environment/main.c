#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ring.h"

int main(int argc, char **argv)
{
    struct ring ring = {0};
    for (int i = 1; i < argc; i++) {
        int sample;
        if (strcmp(argv[i], "pop") != 0) {
            if (!ring_push(&ring, atoi(argv[i])))
                puts("full");
        } else if (ring_pop(&ring, &sample)) {
            printf("%d\n", sample);
        } else {
            puts("empty");
        }
    }
    return 0;
}
