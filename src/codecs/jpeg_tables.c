#include "codecs/jpeg_tables.h"

#include <string.h>

static unsigned symbol_of(unsigned value, unsigned length, bool is_ac) {
    unsigned zeros = value >> 4, value_bits = value & 15;
    unsigned step = is_ac && !value_bits && zeros != 15 ? RP_JPEG_END_STEP : zeros + 1;
    return RP_JPEG_SYMBOL(length + value_bits, value_bits, step);
}

/* `start` is the code, filled up to 16 bits. */
static void enter(rp_jpeg_table *table, unsigned start, unsigned length, unsigned symbol) {
    unsigned end = start + (0x10000 >> length);
    if (length <= 16 - RP_JPEG_COARSE_SHIFT)
        for (unsigned i = start >> RP_JPEG_COARSE_SHIFT;
             i < rp_least(end, RP_JPEG_FINE_START) >> RP_JPEG_COARSE_SHIFT; i++)
            table->entries[i] = symbol;
    for (unsigned i = rp_most(start, RP_JPEG_FINE_START); i < end; i++)
        table->entries[i - RP_JPEG_FINE_START + RP_JPEG_COARSE_ENTRIES] = symbol;
}

bool rp_jpeg_make_table(const rp_jpeg_codes *codes, bool is_ac, rp_jpeg_table *table) {
    memset(table, 0, sizeof *table);
    unsigned start = 0, index = 0;
    for (unsigned length = 1; length <= 16; length++) {
        unsigned count = codes->counts[length - 1], span = 0x10000 >> length;
        if (index + count > 256 || start + count * span > 0xffff) /* no code may be all ones */
            return false;
        table->bases[length - 1] = start / span - index;
        for (; count; count--, index++, start += span) {
            if (!is_ac && codes->values[index] > 15)
                return false;
            table->symbols[index] = symbol_of(codes->values[index], length, is_ac);
            enter(table, start, length, table->symbols[index]);
        }
        table->limits[length - 1] = start;
    }
    return true;
}
