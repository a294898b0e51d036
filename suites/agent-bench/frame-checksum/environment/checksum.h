#ifndef CHECKSUM_H
#define CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

#define FRAME_MAX 1500

/* The complement of the one's complement sum of the frame's big-endian 16-bit
   words: every carry out of the top bit is added back in at the bottom. The frame
   is padded with zero bits to a whole number of words. */
uint16_t checksum(const uint8_t *frame, size_t length);

#endif
