/* Runs an expression along a row, for the instruction set that the including file is compiled for. Each
 * instruction covers a chunk of the row, so that choosing it costs little and its result stays in cache. */
#ifndef RP_CPU_EXPRESSION_BODY_H
#define RP_CPU_EXPRESSION_BODY_H

#include "plan/expression/code.h"

/* In vectors. The store holds one of the widest for every register that an expression can need. */
enum {
    EXPRESSION_CHUNK = 512 / RP_LANES,
    EXPRESSION_STORE = RP_EXPRESSION_MAX_REGISTERS * 16 / RP_LANES,
};

/* A constant is one vector, with a step of 0. */
typedef struct operand_stream {
    const rp_vf *at;
    size_t step;
} operand_stream;

#define OPERATOR_LOOP(name, operands)                                                                        \
    static void name##_operator_loop(const operand_stream from[3], rp_vf *to, size_t count) {                \
        operand_stream a = from[0], b = from[1], c = from[2];                                                \
        for (size_t i = 0; i < count; i++, a.at += a.step, b.at += b.step, c.at += c.step)                   \
            to[i] = rp_op_##name(RP_OPERANDS_##operands(*a.at, *b.at, *c.at));                               \
    }
RP_OPERATORS(OPERATOR_LOOP)

#define LIST_OPERATOR_LOOP(name, operands) name##_operator_loop,
static void (*const operator_loops[])(const operand_stream from[3], rp_vf *to,
                                      size_t count) = {RP_OPERATORS(LIST_OPERATOR_LOOP)};

/* Input i's samples are at first + i * stride. All rows are aligned to 64 bytes, `count` is a multiple of
 * 32, and `out` may be one of the inputs. */
static void run_expression(const rp_expression *expression, const float *first, size_t stride, int count,
                           float *out) {
    rp_vf store[EXPRESSION_STORE], constants[3];
    size_t vectors = count / RP_LANES, chunk = EXPRESSION_STORE / expression->registers;
    chunk = chunk < EXPRESSION_CHUNK ? chunk : EXPRESSION_CHUNK;
    const rp_instruction *last = expression->instructions + expression->count - 1;

    for (size_t done = 0; done < vectors; done += chunk) {
        for (const rp_instruction *instruction = expression->instructions; instruction <= last;
             instruction++) {
            operand_stream from[3];
            for (int i = 0; i < 3; i++) {
                rp_operand operand = instruction->operands[i];
                if (operand.kind == RP_INPUT_OPERAND) {
                    from[i] = (operand_stream){(const rp_vf *)(first + operand.value * stride) + done, 1};
                } else if (operand.kind == RP_REGISTER_OPERAND) {
                    from[i] = (operand_stream){store + operand.value * chunk, 1};
                } else {
                    constants[i] = rp_constant_vector(operand);
                    from[i] = (operand_stream){&constants[i], 0};
                }
            }
            rp_vf *to = instruction == last ? (rp_vf *)out + done : store + instruction->target * chunk;
            operator_loops[instruction->operation](from, to, vectors - done < chunk ? vectors - done : chunk);
        }
    }
}

#endif
