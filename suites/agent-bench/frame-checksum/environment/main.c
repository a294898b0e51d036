#include <stdio.h>
#include <string.h>

#include "checksum.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        uint8_t frame[FRAME_MAX];
        size_t digits = strlen(argv[i]);
        size_t length = digits / 2;
        if (digits % 2 || length > FRAME_MAX || strspn(argv[i], "0123456789abcdef") != digits) {
            puts("bad frame");
            continue;
        }
        for (size_t n = 0; n < length; n++)
            sscanf(argv[i] + 2 * n, "%2hhx", &frame[n]);
        printf("%04x\n", (unsigned)checksum(frame, length));
    }
    return 0;
}
