/* Connected regions of a bit mask, by union-find. A node is a stretch of set bits within one 32-bit word, and
 * is numbered by half of its first pixel's place. A parent has a lower number than its children, so a
 * region's root holds its first pixel, in whatever order the threads come. */
#ifndef RP_KERNELS_PARTS_REGIONS_H
#define RP_KERNELS_PARTS_REGIONS_H

#include "kernels/engine/frame_kernel.h"

typedef struct rp_bit_mask {
    unsigned *words; /* rows follow one another, each of whole words */
    unsigned *nodes; /* a parent's number; or RP_ROOT, and 31 bits for the caller */
    unsigned words_per_row;
} rp_bit_mask;

#define RP_ROOT 0x80000000u

/* The lowest stretch of set bits. */
RP_MATHS unsigned rp_first_stretch(unsigned bits) {
    return bits & ~(bits + (bits & -bits));
}

enum { RP_TILE_WORDS = 1024 };

/* Each thread has a stretch of the tile's words, in order. The mask is padded with zeros to whole tiles. */
#define RP_EACH_WORD(at)                                                                                     \
    for (unsigned word = (at)->tile * RP_TILE_WORDS + RP_THREAD * (RP_TILE_WORDS / RP_THREADS),              \
                  end = word + RP_TILE_WORDS / RP_THREADS;                                                   \
         word < end; word++)

/* It may leave out words of zeros. The CPU does, as a branch for each costs more than the sparse rest. */
#ifdef __CUDACC__
#define RP_EACH_USED_WORD(mask, at) RP_EACH_WORD(at)
#else
RP_MATHS unsigned rp_used_of_32(const unsigned *words) {
    unsigned used = 0;
    RP_OVER_RUNS
    for (int i = 0; i < 32; i++)
        used |= (unsigned)(words[i] != 0) << i;
    return used;
}

#define RP_EACH_USED_WORD(mask, at)                                                                          \
    for (unsigned group = (at)->tile * RP_TILE_WORDS, end = group + RP_TILE_WORDS; group < end; group += 32) \
        for (unsigned used = rp_used_of_32((mask).words + group), word;                                      \
             used && (word = group + rp_lowest_bit(used), true); used &= used - 1)
#endif

#define RP_EACH_NODE(mask, at)                                                                               \
    RP_EACH_USED_WORD(mask, at)                                                                              \
    for (unsigned bits = (mask).words[word], stretch, node;                                                  \
         (stretch = rp_first_stretch(bits)) && (node = word * 16 + rp_lowest_bit(stretch) / 2, true);        \
         bits ^= stretch)

RP_MATHS unsigned rp_length_of(unsigned stretch) {
    return rp_highest_bit(stretch) - rp_lowest_bit(stretch) + 1;
}

/* The node that holds this set bit of the word. */
RP_MATHS unsigned rp_node_at(unsigned word, unsigned bits, unsigned bit) {
    unsigned gaps = ~bits & ((1u << bit) - 1);
    return word * 16 + (gaps ? rp_highest_bit(gaps) + 1 : 0) / 2;
}

/* Halves the path on its way. */
RP_MATHS unsigned rp_find_root(unsigned *nodes, unsigned node) {
    for (unsigned parent = rp_atomic_read(&nodes[node]); parent < RP_ROOT;
         parent = rp_atomic_read(&nodes[node])) {
        unsigned grandparent = rp_atomic_read(&nodes[parent]);
        if (grandparent >= RP_ROOT)
            return parent;
        rp_atomic_min(&nodes[node], grandparent);
        node = grandparent;
    }
    return node;
}

RP_MATHS void rp_unite(unsigned *nodes, unsigned a, unsigned b) {
    do {
        a = rp_find_root(nodes, a);
        b = rp_find_root(nodes, b);
    } while (a != b && !rp_atomic_replace(&nodes[rp_most(a, b)], RP_ROOT, rp_least(a, b)));
}

/* Joins a word's stretches to those that they touch at their left and above, corners included. */
RP_MATHS void rp_link_word(const rp_bit_mask *mask, unsigned word, unsigned bits) {
    unsigned column = word % mask->words_per_row, up = word - mask->words_per_row;
    bool has_above = word >= mask->words_per_row;
    unsigned above = has_above ? mask->words[up] : 0;
    if (bits & 1 && column) {
        /* A corner matters only where no side leads there. */
        unsigned left = mask->words[word - 1] >> 31 || !has_above || above & 1 ? word - 1 : up - 1;
        if (mask->words[left] >> 31)
            rp_unite(mask->nodes, word * 16, rp_node_at(left, mask->words[left], 31));
    }
    if ((bits & ~above) >> 31 && has_above && column + 1 < mask->words_per_row && mask->words[up + 1] & 1)
        rp_unite(mask->nodes, rp_node_at(word, bits, 31), (up + 1) * 16);
    for (unsigned stretch; (stretch = rp_first_stretch(bits)); bits ^= stretch) {
        unsigned touched = (stretch | stretch << 1 | stretch >> 1) & above;
        for (; touched; touched ^= rp_first_stretch(touched))
            rp_unite(mask->nodes, word * 16 + rp_lowest_bit(stretch) / 2,
                     rp_node_at(up, above, rp_lowest_bit(touched)));
    }
}

#endif
