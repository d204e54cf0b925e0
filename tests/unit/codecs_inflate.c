/* The device's inflater, on the CPU, with zlib as the judge. */
#include "formats_png_specimens.h"

#include "codec_runner.h"
#include "codecs/deflate_in.h"
#include "core/text.h"
#include "kernels/codecs/deflate/inflate.h"

enum { MOST_STREAMS = 40 };

typedef struct description {
    unsigned offset;
    rp_inflate_plan plan;
    rp_zlib_stream streams[MOST_STREAMS];
} description;

typedef struct sample {
    rp_text plain, stream;
} sample;

typedef struct outcome {
    unsigned doubts, spans, linked, false_starts;
} outcome;

/* A last kernel, which compares the cells with the samples in `pixels`. */
static outcome seen;
static void rp_inspect(const rp_codec_job *job, unsigned block) {
    const rp_zlib_stream *stream = rp_zlib_streams(job) + block;
    const rp_inflate_span *spans = rp_stream_spans(job, stream);
    for (unsigned i = 0; i < rp_span_count(stream, rp_inflate_plan_of(job)->span_bits); i++) {
        seen.spans++;
        seen.linked += spans[i].offset != RP_UNLINKED;
        seen.false_starts += spans[i].start && !spans[i].block && spans[i].offset == RP_UNLINKED;
    }
    const uint8_t *plain = (const uint8_t *)((const sample *)job->pixels)[block].plain.data;
    for (unsigned i = 0; i < stream->length && !job->verdict->doubts; i++)
        if (rp_stream_cells(job, stream)[i] != plain[i])
            fail_msg("byte %u of stream %u is wrong", i, block);
}

#define KERNELS(KERNEL) RP_INFLATE_KERNELS(KERNEL) KERNEL(inspect, 1)

/* Fails unless the bytes are right or doubted. Releases the samples. */
static outcome inflate_all(sample *samples, unsigned count) {
    static const rp_device_codec codec = {"", {KERNELS(RP_CODEC_KERNEL)}};
    static codec_function *const kernels[] = {KERNELS(CODEC_FUNCTION)};
    description head = {.offset = offsetof(description, plan)};
    rp_text bytes = {0};
    rp_text_add_zeros(&bytes, sizeof head);
    for (unsigned i = 0; i < count; i++) {
        head.streams[i] =
            (rp_zlib_stream){bytes.length, samples[i].stream.length, .length = samples[i].plain.length};
        rp_text_add(&bytes, samples[i].stream.data, samples[i].stream.length);
    }
    description *packed = memcpy(bytes.data, &head, sizeof head);
    rp_packet packet = {(unsigned char *)bytes.data, bytes.length, bytes.length, .codec = &codec};
    seen = (outcome){.doubts = 1};
    if (rp_plan_inflating(&packet, &packed->plan, packed->streams, count)) {
        packet.blocks[RP_INFLATE_KERNEL_COUNT] = count;
        seen.doubts = run_codec(kernels, &packet, &(rp_image){.data = samples}, NULL).doubts;
    }
    free(bytes.data);
    for (unsigned i = 0; i < count; i++) {
        free(samples[i].plain.data);
        free(samples[i].stream.data);
    }
    return seen;
}

static outcome inflate_sound(sample one) {
    outcome got = inflate_all(&one, 1);
    assert_int_equal(got.doubts, 0);
    return got;
}

static rp_text zeros(size_t size) {
    rp_text bytes = {0};
    rp_text_add_zeros(&bytes, size);
    return bytes;
}

static rp_text stretches(size_t size, uint32_t seed) {
    rp_text bytes = zeros(size);
    fill_with_stretches((uint8_t *)bytes.data, size, &seed);
    return bytes;
}

/* Each byte is the sum of two draws below `spread`. */
static rp_text noise(size_t size, unsigned spread) {
    rp_text bytes = zeros(size);
    uint32_t seed = spread;
    for (size_t i = 0; i < size; i++) {
        unsigned first = below(&seed, spread);
        bytes.data[i] = (char)(first + below(&seed, spread));
    }
    return bytes;
}

static sample deflated(rp_text plain, int level, int strategy) {
    sample made = {plain, zeros(2 * plain.length + 100)};
    z_stream stream = {.next_in = (Bytef *)plain.data,
                       .avail_in = plain.length,
                       .next_out = (Bytef *)made.stream.data,
                       .avail_out = made.stream.length};
    assert_int_equal(deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS, 8, strategy), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    made.stream.length = stream.total_out;
    deflateEnd(&stream);
    return made;
}

static void every_level_and_strategy_is_inflated(void **state) {
    (void)state;
    for (int level = 0; level <= Z_BEST_COMPRESSION; level++)
        for (int strategy = 0; strategy <= Z_FIXED; strategy++)
            inflate_sound(deflated(stretches(40000 + level, 10 * level + strategy), level, strategy));
}

static void a_job_takes_many_streams(void **state) {
    (void)state;
    sample samples[MOST_STREAMS];
    for (uint32_t i = 0, seed = 1; i < MOST_STREAMS; i++) {
        size_t size = i % 16 == 5 ? 3 * RP_SEGMENT_CELLS + i - 21 : of_any_size(&seed, 15);
        samples[i] = deflated(stretches(size, i), (int)i % 4, Z_DEFAULT_STRATEGY);
    }
    assert_int_equal(inflate_all(samples, MOST_STREAMS).doubts, 0);
}

static void matches_are_followed_through_many_segments(void **state) {
    (void)state;
    static const size_t periods[] = {1, 3, 4097, 32000};
    for (int i = 0; i < RP_COUNT(periods); i++) {
        rp_text plain = noise(4 * RP_SEGMENT_CELLS + 5, 200);
        for (size_t at = periods[i]; at < plain.length; at++)
            plain.data[at] = plain.data[at - periods[i]];
        sample repeated = deflated(plain, 6, Z_DEFAULT_STRATEGY);
        assert_true(repeated.stream.length < plain.length / 10);
        inflate_sound(repeated);
    }
}

/* Else one warp would do the work of many. */
static void most_spans_find_a_start_in_each_kind_of_block(void **state) {
    (void)state;
    const sample dynamic = deflated(noise(200000, 20), 1, Z_RLE),
                 fixed = deflated(noise(200000, 9), 1, Z_FIXED);
    const sample kinds[] = {dynamic, fixed, deflated(noise(200000, 256), 6, Z_DEFAULT_STRATEGY)};
    for (int i = 0; i < RP_COUNT(kinds); i++) {
        outcome got = inflate_sound(kinds[i]);
        assert_true(got.spans >= 8 && got.linked >= got.spans - 2);
    }
}

static void fixed_blocks_are_shared_after_stored_ones(void **state) {
    (void)state;
    rp_text plain = noise(70000, 256), coded = noise(500000, 9);
    rp_text_add(&plain, coded.data, coded.length);
    free(coded.data);
    outcome got = inflate_sound(deflated(plain, 1, Z_FIXED));
    assert_true(got.spans >= 20 && got.linked >= got.spans - 4);
}

/* A stream that is written bit by bit. */
typedef struct writer {
    sample made;
    unsigned bits;
} writer;

static void put_bits(writer *to, unsigned value, unsigned count) {
    for (unsigned i = 0; i < count; i++, to->bits++) {
        if (to->bits % 8 == 0)
            rp_text_add_zeros(&to->made.stream, 1);
        to->made.stream.data[to->bits / 8] |= (char)((value >> i & 1) << to->bits % 8);
    }
}

static void put_code(writer *to, unsigned code, unsigned length) {
    put_bits(to, rp_bits_reversed(code) >> (32 - length), length);
}

static writer begin_stream(rp_text plain, unsigned zlib_header, unsigned block_type) {
    writer to = {.made.plain = plain};
    put_bits(&to, __builtin_bswap16(zlib_header), 16);
    put_bits(&to, 1 | block_type << 1, 3);
    return to;
}

static sample end_stream(writer *to) {
    put_bits(to, 0, -to->bits % 8);
    put_bits(to, __builtin_bswap32(adler32(1, (Bytef *)to->made.plain.data, to->made.plain.length)), 32);
    return to->made;
}

/* One block, in which the bytes below 15 have codes of 1 to 15 bits, and the end has the other of 15. */
static sample giant_block(size_t size, unsigned end_length) {
    writer to = begin_stream(zeros(size), 0x7801, RP_DYNAMIC_BLOCK);
    put_bits(&to, 15 << 10, 14);
    for (int place = 0; place < RP_PRECODE_SYMBOLS; place++)
        put_bits(&to, place < 3 ? 0 : 4, 3);
    for (unsigned symbol = 0; symbol <= 257; symbol++)
        put_code(&to, symbol < 15 ? symbol + 1 : symbol == 256 ? end_length : 0, 4);
    uint32_t seed = 1;
    for (size_t i = 0; i < size; i++) {
        unsigned byte = below(&seed, 15);
        to.made.plain.data[i] = (char)byte;
        put_code(&to, (2u << byte) - 2, byte + 1);
    }
    put_code(&to, 0x7fff, 15);
    return end_stream(&to);
}

static void a_giant_block_is_shared_among_its_spans(void **state) {
    (void)state;
    outcome got = inflate_sound(giant_block(700000, 15));
    assert_true(got.spans > RP_INFLATE_LANES + 1);
    assert_int_equal(got.linked, got.spans);
}

static void an_overfull_or_endless_code_is_doubted(void **state) {
    (void)state;
    assert_true(inflate_all((sample[]){giant_block(100, 14)}, 1).doubts);
    assert_true(inflate_all((sample[]){giant_block(100, 0)}, 1).doubts);
}

/* Stored blocks that hold another stream are full of good headers. */
static void false_starts_are_passed_by(void **state) {
    (void)state;
    for (int level = 0; level < 2; level++) {
        sample inner = deflated(noise(250000, level ? 20 : 256), 1, Z_RLE);
        free(inner.plain.data);
        assert_true(inflate_sound(deflated(inner.stream, 0, Z_DEFAULT_STRATEGY)).false_starts >= 3);
    }
}

/* In a fixed block: `literals` zeros, and a match of 3 at the distance 257. */
static sample match_after(unsigned literals, unsigned zlib_header) {
    writer to = begin_stream(zeros(literals + 3), zlib_header, RP_FIXED_BLOCK);
    for (unsigned i = 0; i < literals; i++)
        put_code(&to, 0x30, 8);
    put_code(&to, 1, 7);
    put_code(&to, 16, 5);
    put_bits(&to, 0, 7 + 7);
    return end_stream(&to);
}

static void a_match_must_stay_within_the_stream_and_its_window(void **state) {
    (void)state;
    inflate_sound(match_after(257, 0x1819));
    assert_true(inflate_all((sample[]){match_after(256, 0x1819)}, 1).doubts);
    assert_true(inflate_all((sample[]){match_after(257, 0x081d)}, 1).doubts);
}

static void a_span_of_endless_empty_blocks_is_given_up(void **state) {
    (void)state;
    writer to = {.made.plain = zeros(1)};
    put_bits(&to, 0x0178, 16);
    for (int i = 0; i <= RP_MOST_ROUNDS; i++)
        put_bits(&to, RP_FIXED_BLOCK << 1, 3 + 7);
    put_bits(&to, 1 | RP_FIXED_BLOCK << 1, 3);
    put_code(&to, 0x30 << 7, 8 + 7);
    assert_true(inflate_all((sample[]){end_stream(&to)}, 1).doubts);
}

/* zlib's bytes replace the plain ones, as some damage leaves the Adler sum as it was. */
static bool zlib_accepts(sample *one) {
    uLongf length = one->plain.length;
    uLong size = one->stream.length;
    return uncompress2((Bytef *)one->plain.data, &length, (Bytef *)one->stream.data, &size) == Z_OK &&
           length == one->plain.length && size == one->stream.length;
}

static void damaged_streams_are_doubted_as_zlib_refuses_them(void **state) {
    (void)state;
    for (uint32_t number = 0; number < seed_count(600); number++) {
        uint32_t seed = number * 2654435761U;
        sample one = deflated(stretches(number % 30 ? 2000 : 150000, seed), (int)number % 7, (int)number % 5);
        size_t at = (of_any_size(&seed, 17) - 1) % one.stream.length;
        at = below(&seed, 3) ? at : one.stream.length - 1 - at;
        unsigned damage = below(&seed, 8);
        if (damage == 0)
            one.stream.length = at;
        else if (damage == 1)
            rp_text_add_zeros(below(&seed, 2) ? &one.stream : &one.plain, 1);
        else if (damage == 2)
            one.plain.length--;
        else
            one.stream.data[at] ^= (char)(1 << below(&seed, 8));
        bool is_sound = zlib_accepts(&one);
        assert_int_equal(!inflate_all(&one, 1).doubts, is_sound);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_and_strategy_is_inflated),
        cmocka_unit_test(a_job_takes_many_streams),
        cmocka_unit_test(matches_are_followed_through_many_segments),
        cmocka_unit_test(most_spans_find_a_start_in_each_kind_of_block),
        cmocka_unit_test(fixed_blocks_are_shared_after_stored_ones),
        cmocka_unit_test(a_giant_block_is_shared_among_its_spans),
        cmocka_unit_test(an_overfull_or_endless_code_is_doubted),
        cmocka_unit_test(false_starts_are_passed_by),
        cmocka_unit_test(a_match_must_stay_within_the_stream_and_its_window),
        cmocka_unit_test(a_span_of_endless_empty_blocks_is_given_up),
        cmocka_unit_test(damaged_streams_are_doubted_as_zlib_refuses_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
