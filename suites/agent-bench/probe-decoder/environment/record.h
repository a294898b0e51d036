#ifndef RECORD_H
#define RECORD_H

/* Three bytes: the probe number (0 to 255), then the temperature in tenths of a
   degree as a big-endian 16-bit two's complement number. */
struct record {
    int probe;
    long tenths;
};

struct record record_decode(const unsigned char bytes[3]);

#endif
