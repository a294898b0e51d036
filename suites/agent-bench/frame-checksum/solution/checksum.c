#include "checksum.h"

uint16_t checksum(const uint8_t *frame, size_t length)
{
    uint32_t sum = 0;
    for (size_t i = 0; i + 1 < length; i += 2)
        sum += (uint32_t)frame[i] << 8 | frame[i + 1];
    if (length % 2)
        sum += (uint32_t)frame[length - 1] << 8;
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)~sum;
}
