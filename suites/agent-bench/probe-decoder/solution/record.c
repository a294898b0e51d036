#include "record.h"

struct record record_decode(const unsigned char bytes[3])
{
    struct record record;
    record.probe = bytes[0];
    record.tenths = (long)bytes[1] << 8 | bytes[2];
    if (record.tenths >= 0x8000)
        record.tenths -= 0x10000;
    return record;
}
