#include <stdio.h>
#include <string.h>

#include "record.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        unsigned char b[3];
        if (strlen(argv[i]) != 6 || sscanf(argv[i], "%2hhx%2hhx%2hhx", b, b + 1, b + 2) != 3) {
            puts("bad record");
            continue;
        }
        struct record record = record_decode(b);
        printf("probe %d: %.1f C\n", record.probe, record.tenths / 10.0);
    }
    return 0;
}
