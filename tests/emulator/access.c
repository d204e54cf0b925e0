#include "arithmetic.h"
#include "block.h"
#include "memory.h"

#include <inttypes.h>
#include <string.h>

static bool is_atomic(const instruction *it) {
    return it->opcode == OP_atom || it->opcode == OP_red;
}

static int check_race(block *at, const warp *own, const instruction *it, uint64_t offset, unsigned size) {
    const uint32_t self = 1u << own->number;
    if (is_atomic(it) || HAS(it, volatile) || size < 4)
        return RP_OK;
    for (word_use *use = &at->uses[offset / 4], *end = use + size / 4; use < end; use++) {
        if (use->barrier != at->barriers)
            *use = (word_use){.barrier = at->barriers};
        if ((use->writers | (it->opcode == OP_st ? use->readers : 0)) & ~self)
            return rp_fail(at->error, RP_ERROR_DEVICE, "two warps race for shared memory at %" PRIu64,
                           offset);
        *(it->opcode == OP_st ? &use->writers : &use->readers) |= self;
    }
    return RP_OK;
}

static int locate(block *at, const warp *own, const instruction *it, unsigned lane, uint64_t address,
                  unsigned size, char **bytes) {
    const unsigned local_bytes = at->code->local_bytes;
    if (address % size)
        return rp_fail(at->error, RP_ERROR_DEVICE, "%u bytes at %#" PRIx64 " are misaligned", size, address);
    if (address >= LOCAL_WINDOW && address - LOCAL_WINDOW + size <= local_bytes) {
        *bytes = own->local + (size_t)lane * local_bytes + (address - LOCAL_WINDOW);
    } else if (address >= SHARED_WINDOW && address - SHARED_WINDOW + size <= at->shared_bytes) {
        *bytes = at->shared + (address - SHARED_WINDOW);
        return check_race(at, own, it, address - SHARED_WINDOW, size);
    } else if (find_region(address, size)) {
        *bytes = host_address((void *)address); /* NOLINT(performance-no-int-to-ptr) */
    } else {
        return rp_fail(at->error, RP_ERROR_DEVICE, "%u bytes at %#" PRIx64 " are out of bounds", size,
                       address);
    }
    return RP_OK;
}

static bool is_new(const uint64_t *addresses, int index, unsigned unit) {
    for (int i = index - 1; i >= 0; i--)
        if (addresses[i] / unit == addresses[index] / unit)
            return false;
    return true;
}

/* In a turn, shared memory gives one word of each of its 32 banks. */
static unsigned count_turns(const uint64_t *addresses, int count, unsigned size) {
    unsigned banks[32] = {0}, turns = 0;
    for (int i = 0; i < count; i++) {
        unsigned *bank = &banks[addresses[i] % 128 / size];
        *bank += is_new(addresses, i, 4);
        turns = *bank > turns ? *bank : turns;
    }
    return turns;
}

static void count_access(counts *counted, const uint64_t *addresses, int count, unsigned size) {
    const int at_once = size > 4 ? 128 / size : LANES;
    bool is_one = true;
    for (int i = 0; i < count; i++) {
        is_one &= addresses[i] == addresses[0];
        counted->cache_lines += addresses[i] < SHARED_WINDOW && is_new(addresses, i, 128);
        counted->sectors += addresses[i] < SHARED_WINDOW && is_new(addresses, i, 32);
    }
    for (int i = 0; i < (is_one ? 1 : count) && addresses[i] >= SHARED_WINDOW && addresses[i] < LOCAL_WINDOW;
         i += at_once)
        counted->shared_turns +=
            count_turns(addresses + i, count - i < at_once ? count - i : at_once, 128 / at_once);
}

int access_memory(block *at, warp *own, const instruction *it, uint32_t lanes) {
    const bool gives = it->opcode == OP_ld || it->opcode == OP_atom;
    const int *place = it->operands + (gives ? it->results : 0),
              *values = it->opcode == OP_ld ? it->operands : place + 1;
    const unsigned element = it->type.bits / 8, elements = is_atomic(it) ? 1 : it->count - 1;
    uint64_t addresses[LANES] = {0};
    int count = 0;
    EACH_LANE(lane, lanes) {
        uint64_t address = own->registers[*place][lane] + it->offset, value = 0;
        if (HAS(it, shared) || HAS(it, local) || HAS(it, param))
            address = (uint32_t)address + (HAS(it, shared) ? SHARED_WINDOW : LOCAL_WINDOW);
        char *bytes;
        RP_TRY(locate(at, own, it, lane, addresses[count++] = address, element * elements, &bytes));
        for (unsigned i = 0; i < elements; i++, bytes += element) {
            uint64_t *operand = &own->registers[values[i]][lane];
            memcpy(&value, it->opcode == OP_st ? (char *)operand : bytes, element);
            uint64_t old = extend(value, it->type);
            if (HAS(it, cas))
                value = old == extend(*operand, it->type) ? own->registers[values[1]][lane] : old;
            else if (is_atomic(it))
                value = combine(it, it->type, old, *operand);
            if (it->opcode != OP_ld)
                memcpy(bytes, &value, element);
            if (gives)
                own->registers[it->operands[i]][lane] = old;
        }
    }
    count_access(&at->counted, addresses, count, element * elements);
    return RP_OK;
}
