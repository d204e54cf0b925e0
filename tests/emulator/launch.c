#include "launch.h"

#include "arithmetic.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#define OPERAND(index, lane) own->registers[it->operands[index]][lane]

/* Also packs a vector, or takes one apart. */
static void move(warp *own, const instruction *it, uint32_t lanes) {
    const int parts = it->count - 1;
    const type part = {'b', (uint8_t)(it->type.bits / parts), false};
    const uint64_t window = HAS(it, shared)                    ? SHARED_WINDOW
                            : HAS(it, local) || HAS(it, param) ? LOCAL_WINDOW
                                                               : 0;
    EACH_LANE(lane, lanes) {
        uint64_t whole = it->results > 1 ? OPERAND(parts, lane) : 0;
        for (int i = 0; i < parts; i++) {
            if (it->results > 1)
                OPERAND(i, lane) = extend(whole >> i * part.bits, part);
            else
                whole |= extend(OPERAND(1 + i, lane), part) << i * part.bits;
        }
        if (it->results == 1)
            OPERAND(0, lane) = HAS(it, to) ? whole - window : whole + window;
    }
}

static void calculate(warp *own, const instruction *it, uint32_t lanes) {
    const int rounding = HAS(it, rz) | HAS(it, rzi)   ? FE_TOWARDZERO
                         : HAS(it, rm) | HAS(it, rmi) ? FE_DOWNWARD
                         : HAS(it, rp) | HAS(it, rpi) ? FE_UPWARD
                                                      : FE_TONEAREST;
    const int first = it->results;
    if (rounding != FE_TONEAREST)
        fesetround(rounding);
    EACH_LANE(lane, lanes) {
        const uint64_t sources[4] = {OPERAND(first, lane), OPERAND(first + 1, lane), OPERAND(first + 2, lane),
                                     OPERAND(first + 3, lane)},
                       result = compute(it, sources);
        if (it->results > 1) /* lop3's predicate */
            OPERAND(1, lane) =
                combine(it, (type){'b', 1, false}, OPERAND(first + 4, lane), (uint32_t)result != 0);
        OPERAND(0, lane) = result;
    }
    if (rounding != FE_TONEAREST)
        fesetround(FE_TONEAREST);
}

static void shuffle(warp *own, const instruction *it, uint32_t lanes) {
    uint64_t given[LANES];
    memcpy(given, own->registers[it->operands[it->results]], sizeof given);
    EACH_LANE(lane, lanes) {
        int step = OPERAND(it->results + 1, lane) % LANES, self = (int)lane;
        int bounds = (int)OPERAND(it->results + 2, lane), segment = bounds >> 8 & 31;
        int limit = (self & segment) | (bounds & 31 & ~segment);
        int from = HAS(it, up)     ? self - step
                   : HAS(it, down) ? self + step
                   : HAS(it, bfly) ? self ^ step
                                   : (self & segment) | (step & ~segment);
        bool is_inside = HAS(it, up) ? from >= limit : from <= limit;
        OPERAND(it->results - 1, lane) = is_inside;
        OPERAND(0, lane) = given[is_inside ? from : self];
    }
}

/* Votes and reductions. */
static void gather(warp *own, const instruction *it, uint32_t lanes) {
    uint64_t all = OPERAND(1, __builtin_ctz(lanes));
    uint32_t ballot = 0;
    EACH_LANE(lane, lanes) ballot |= (uint32_t)(OPERAND(1, lane) & 1) << lane;
    EACH_LANE(lane, lanes & (lanes - 1)) all = combine(it, it->type, all, OPERAND(1, lane));
    EACH_LANE(lane, lanes) {
        OPERAND(0, lane) = HAS(it, all)      ? ballot == lanes
                           : HAS(it, any)    ? !!ballot
                           : HAS(it, ballot) ? ballot
                                             : all;
    }
}

static bool joins_lanes(const instruction *it) {
    return it->opcode == OP_shfl || it->opcode == OP_vote || it->opcode == OP_redux || HAS(it, warp);
}

static void count(counts *counted, const instruction *it) {
    if (it->opcode == OP_mov || it->opcode == OP_cvta || HAS(it, param))
        return;
    counted->instructions++;
    counted->half_rate += it->opcode <= OP_selp && (it->type.kind != 'f' || it->opcode == OP_min ||
                                                    it->opcode == OP_max || it->opcode >= OP_setp);
    counted->shared_turns += it->opcode == OP_shfl;
}

/* Whether it is one of those that send lanes elsewhere. */
static bool steer(warp *own, const instruction *it, uint32_t lanes) {
    if (it->opcode == OP_call) {
        EACH_LANE(lane, lanes) {
            own->registers[it->operands[0] + RETURN_ADDRESS][lane] = own->next[lane];
            for (int i = 1; i < it->count; i++)
                own->registers[it->operands[0] + FIRST_ARGUMENT + i - 1][lane] = OPERAND(i, lane);
        }
    }
    if (it->opcode == OP_call || it->opcode == OP_bra)
        EACH_LANE(lane, lanes) own->next[lane] = (uint32_t)OPERAND(0, lane);
    else if (it->opcode == OP_exit)
        own->alive &= ~lanes;
    else if ((it->opcode == OP_bar || it->opcode == OP_barrier) && !HAS(it, warp))
        own->at_barrier |= lanes;
    else
        return false;
    return true;
}

static int execute(block *at, warp *own, const instruction *it, uint32_t lanes) {
    if (it->opcode == OP_trap)
        return rp_fail(at->error, RP_ERROR_DEVICE, "the kernel trapped");
    if (it->opcode >= OP_ld && it->opcode <= OP_red)
        return access_memory(at, own, it, lanes);
    if (it->opcode == OP_mov || it->opcode == OP_cvta)
        move(own, it, lanes);
    else if (it->opcode <= OP_cvt)
        calculate(own, it, lanes);
    else if (it->opcode == OP_shfl)
        shuffle(own, it, lanes);
    else if (it->opcode == OP_vote || it->opcode == OP_redux)
        gather(own, it, lanes);
    return RP_OK;
}

/* The lanes that are furthest behind go first, which mostly brings a warp together again. */
static int run_warp(block *at, warp *own) {
    for (uint32_t waiting = 0, free_lanes; (free_lanes = own->alive & ~own->at_barrier);) {
        uint32_t place = UINT32_MAX, group = 0, lanes = 0;
        EACH_LANE(lane, free_lanes & ~waiting) place = own->next[lane] < place ? own->next[lane] : place;
        if (place >= at->code->length)
            return rp_fail(at->error, RP_ERROR_DEVICE, "lanes wait for ever, or call what is not emulated");
        const instruction *it = &at->code->code[place];
        EACH_LANE(lane, free_lanes) group |= (uint32_t)(own->next[lane] == place) << lane;
        if (joins_lanes(it) && OPERAND(it->count - 1, __builtin_ctz(group)) & own->alive & ~group) {
            waiting |= group;
            continue;
        }
        EACH_LANE(lane, group) {
            own->next[lane]++;
            lanes |= (uint32_t)(!it->guard || (own->registers[it->guard][lane] & 1) != it->is_negated)
                     << lane;
        }
        if (it->is_dropped)
            continue;
        count(&at->counted, it);
        waiting &= ~group;
        if (steer(own, it, lanes)) {
            waiting = 0;
        } else if (lanes && execute(at, own, it, lanes) != RP_OK) {
            rp_error_prepend(at->error, "line %d: ", it->line);
            return RP_ERROR_DEVICE;
        }
    }
    return RP_OK;
}

static void set_coordinates(warp *own, int first, unsigned lane, unsigned index, const unsigned sizes[3]) {
    for (int axis = 0; axis < 3; index /= sizes[axis++]) {
        own->registers[first + axis][lane] = index % sizes[axis];
        own->registers[first + 3 + axis][lane] = sizes[axis];
    }
}

/* Gives the threads at a bar.red.or its result. */
static void reduce_at_barrier(const program *code, warp *warps, const warp *last) {
    uint64_t any = 0;
    for (int gives = 0; gives < 2; gives++) {
        for (warp *own = warps; own <= last; own++) {
            EACH_LANE(lane, own->at_barrier) {
                const instruction *it = &code->code[own->next[lane] - 1];
                if (!HAS(it, red))
                    return;
                if (gives)
                    OPERAND(0, lane) = any;
                else
                    any |= OPERAND(2, lane) & 1;
            }
        }
    }
}

static int run_block(block *at, warp *warps, unsigned threads, const launch *shape, unsigned number) {
    memset(at->shared, 0x7b, at->shared_bytes);
    for (unsigned thread = 0; thread < threads; thread++) {
        warp *own = &warps[thread / LANES];
        own->alive |= 1u << thread % LANES;
        own->next[thread % LANES] = at->code->entry;
        set_coordinates(own, CTAID, thread % LANES, number, shape->grid);
    }
    for (uint32_t any_alive = 1; any_alive; at->barriers++) {
        any_alive = 0;
        for (warp *own = warps; own <= &warps[(threads - 1) / LANES]; own++) {
            own->at_barrier = 0;
            RP_TRY(run_warp(at, own));
            any_alive |= own->alive;
        }
        reduce_at_barrier(at->code, warps, &warps[(threads - 1) / LANES]);
    }
    return RP_OK;
}

static void begin_thread(const program *code, const launch *shape, warp *own, unsigned thread) {
    const unsigned lane = thread % LANES;
    own->number = (int)(thread / LANES);
    own->registers[LANEID][lane] = lane;
    set_coordinates(own, TID, lane, thread, shape->block);
    for (int i = 0; i < code->parameter_count; i++)
        memcpy(own->local + (size_t)lane * code->local_bytes + code->parameters[i].offset,
               shape->parameters[i], code->parameters[i].size);
}

int run_kernel(const program *code, const launch *shape, counts *counted, rp_error *error) {
    const unsigned threads = shape->block[0] * shape->block[1] * shape->block[2];
    const size_t warp_count = (threads + LANES - 1) / LANES;
    block at = {code, .shared_bytes = code->shared_bytes + shape->shared_bytes, .barriers = 1,
                .error = error};
    at.shared = malloc(at.shared_bytes + 1);
    at.uses = calloc(at.shared_bytes / 4 + 1, sizeof *at.uses);
    uint64_t(*registers)[LANES] = malloc(warp_count * code->registers * sizeof *registers);
    char *local = malloc(warp_count * LANES * code->local_bytes + 1);
    int status = at.shared && at.uses && registers && local ? RP_OK : rp_fail_memory(error);

    warp warps[LANES] = {{0}};
    for (size_t i = 0; status == RP_OK && i < warp_count; i++) {
        warps[i] =
            (warp){.registers = registers + i * code->registers, local + i * LANES * code->local_bytes};
        for (size_t k = 0; k < code->registers * LANES; k++)
            warps[i].registers[k / LANES][k % LANES] = code->first_values[k / LANES];
        for (unsigned thread = i * LANES; thread < threads && thread < (i + 1) * LANES; thread++)
            begin_thread(code, shape, &warps[i], thread);
    }
    for (unsigned i = 0; status == RP_OK && i < shape->grid[0] * shape->grid[1] * shape->grid[2]; i++)
        status = run_block(&at, warps, threads, shape, i);
    *counted = at.counted;
    free(at.shared);
    free(at.uses);
    free(registers);
    free(local);
    return status;
}
