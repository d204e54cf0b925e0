/* Any number of frames merged, sample by sample, into one image. Only the disk limits their number. */
#ifndef RP_SINKS_INTEGRATE_STACK_H
#define RP_SINKS_INTEGRATE_STACK_H

#include "core/image.h"
#include "core/pool.h"
#include "sinks/integrate/stack_select.h"

/* A stack serves one thread at a time; stacks are independent. */
typedef struct rp_stack rp_stack;

/* Of `layout`, only the size and the channels count. Refuses a folder that cannot be written to. */
int rp_stack_open(const rp_stack_settings *settings, const rp_layout *layout, rp_stack **stack,
                  rp_error *error);
/* Before the first frame: makes median and sigma scale the light of each frame, which is what lies above
 * `dark`, to the frames' mean level. `dark` is RP_F32, and must outlive the stack; one of another size is
 * ignored. */
void rp_stack_equalise(rp_stack *stack, const rp_image *dark);
/* Takes RP_U16 or RP_F32 at any pitch, also mixed. Another size gives RP_ERROR_DATA, with a message that
 * names neither file nor camera; a full disk gives RP_ERROR_IO. After a failure the stack is as it was. */
int rp_stack_add(rp_stack *stack, const rp_image *frame, rp_error *error);
int64_t rp_stack_count(const rp_stack *stack);
/* Fills the samples of `result`, an RP_F32 image of the stack's size. NaN is ignored; a sample with nothing
 * else, as in an empty stack, becomes NaN. Runs a loop on the pool, and leaves the stack as it is. */
int rp_stack_finish(const rp_stack *stack, rp_pool *pool, const rp_image *result, rp_error *error);
void rp_stack_close(rp_stack *stack); /* NULL is allowed */

#endif
