/* Makes a complete Huffman code of limited length from counts. A whole block of threads takes part. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_HUFFMAN_H
#define RP_KERNELS_DEFLATE_ENCODE_HUFFMAN_H

#include "kernels/codecs/deflate/encode_job.h"

/* For long functions with several callers. Inlined, they make a first run compile half as long again. */
#ifdef __CUDACC__
#define RP_CALLED static __device__ __noinline__
#else
#define RP_CALLED static inline
#endif

enum { RP_MOST_LEAVES = RP_LITERAL_SYMBOLS };

/* The leaves come first, from the rarest on; then the joins, as they are made. */
typedef struct rp_code_tree {
    unsigned weights[2 * RP_MOST_LEAVES];
    unsigned short parents[2 * RP_MOST_LEAVES];
    unsigned short symbols[RP_MOST_LEAVES];
    unsigned per_length[RP_LONGEST_CODE + 1];
} rp_code_tree;

RP_MATHS unsigned rp_count_leaves(const unsigned *counts, unsigned size) {
    unsigned own = 0;
    RP_BLOCK_FOR(i, size) {
        own += counts[i] != 0;
    }
    return rp_block_sum(own);
}

/* Returns their number. */
RP_MATHS unsigned rp_sort_leaves(rp_code_tree *tree, const unsigned *counts, unsigned size) {
    const unsigned used = rp_count_leaves(counts, size);
    RP_BLOCK_FOR(i, size) {
        unsigned count = counts[i], lighter = 0;
        if (!count)
            continue;
        for (unsigned other = 0; other < size; other++)
            lighter += counts[other] < count + (other < i);
        tree->weights[lighter - (size - used)] = count;
        tree->symbols[lighter - (size - used)] = i;
    }
    rp_block_sync();
    return used;
}

/* Joins are made in the order of their weights, so the lightest node is the next leaf or the next join. */
RP_MATHS void rp_join_leaves(rp_code_tree *tree, unsigned leaves) {
    unsigned leaf = 0, join = leaves;
    for (unsigned made = leaves; made < 2 * leaves - 1; made++) {
        unsigned weight = 0;
        for (int child = 0; child < 2; child++) {
            unsigned of_leaf = leaf < leaves ? tree->weights[leaf] : ~0u;
            unsigned of_join = join < made ? tree->weights[join] : ~0u;
            tree->parents[of_leaf <= of_join ? leaf++ : join++] = made;
            weight += rp_least(of_leaf, of_join);
        }
        tree->weights[made] = weight;
    }
}

/* Codes that were cut to the limit overfill the code. Each step makes room for one of them, beside the
 * longest code that can still grow. */
RP_MATHS void rp_make_room(unsigned *per_length, unsigned limit) {
    unsigned taken = 0;
    for (unsigned length = 1; length <= limit; length++)
        taken += per_length[length] << (limit - length);
    for (; taken > 1u << limit; taken--) {
        unsigned length = limit - 1;
        while (!per_length[length])
            length--;
        per_length[length]--;
        per_length[length + 1] += 2;
        per_length[limit]--;
    }
}

/* Each code gets its bits as they are written, and its length in the high half. `counts` is overwritten. */
RP_CALLED void rp_make_code(rp_code_tree *tree, unsigned *counts, unsigned size, unsigned limit,
                            unsigned *codes) {
    /* A complete code has two symbols or more. */
    for (unsigned i = 0, used = rp_count_leaves(counts, size); RP_THREAD == 0 && used < 2; i++)
        if (!counts[i])
            counts[i] = 1, used++;
    rp_block_sync();
    unsigned leaves = rp_sort_leaves(tree, counts, size), *lengths = counts;
    RP_BLOCK_FOR(length, RP_LONGEST_CODE + 1) {
        tree->per_length[length] = 0;
    }
    if (RP_THREAD == 0)
        rp_join_leaves(tree, leaves);
    rp_block_sync();
    RP_BLOCK_FOR(leaf, leaves) {
        unsigned depth = 0;
        for (unsigned node = leaf; node != 2 * leaves - 2 && depth < limit; node = tree->parents[node])
            depth++;
        rp_block_count(&tree->per_length[depth]);
    }
    rp_block_sync();
    if (RP_THREAD == 0)
        rp_make_room(tree->per_length, limit);
    rp_block_sync();
    RP_BLOCK_FOR(leaf, leaves) {
        unsigned length = limit;
        for (unsigned longer = tree->per_length[limit]; longer <= leaf;)
            longer += tree->per_length[--length];
        lengths[tree->symbols[leaf]] = length;
    }
    rp_block_sync();
    RP_BLOCK_FOR(i, size) {
        unsigned length = lengths[i], code = 0;
        for (unsigned shorter = 1; shorter < length; shorter++)
            code = (code + tree->per_length[shorter]) << 1;
        for (unsigned other = 0; length && other < i; other++)
            code += lengths[other] == length;
        codes[i] = length ? rp_bits_reversed(code) >> (32 - length) | length << 16 : 0;
    }
    rp_block_sync();
}

#endif
