/* powf differs between processors, so the power is built from parts that do not. For x = m * 2^e,
 * x^p = m^p * 2^(e p): a polynomial in the mantissa times entries of tables by the exponent. */
#ifndef RP_KERNELS_GAMMA_H
#define RP_KERNELS_GAMMA_H

#include "kernels/engine/stage.h"

/* The mode is the polynomial's degree, with this bit if x below 2^-15 is on the curve too. A degree that
 * is a value would cost a fifth of the time. */
enum { RP_GAMMA_DEEP = 16, RP_GAMMA_MAX_DEGREE = 10 };

typedef struct rp_gamma_values {
    float by_low_exponent[16], by_high_exponent[16];
    float polynomial[RP_GAMMA_MAX_DEGREE + 1];
    float inverse_white, offset;
    float knee, slope; /* up to the knee, in units of white, the curve is a line */
    float centre;      /* of the polynomial; degrees above 4 would cancel digits without one */
} rp_gamma_values;

RP_MATHS rp_vf rp_gamma_polynomial(const rp_gamma_values *values, int degree, rp_vf mantissa) {
    const float *terms = values->polynomial;
    rp_vf t = degree > 4 ? mantissa - values->centre : mantissa, sum = rp_splat(terms[degree]);
    if (degree > 6)
        sum = rp_fma(rp_fma(rp_fma(rp_fma(sum, t, terms[9]), t, terms[8]), t, terms[7]), t, terms[6]);
    if (degree > 4)
        sum = rp_fma(rp_fma(sum, t, terms[5]), t, terms[4]);
    return rp_fma(rp_fma(rp_fma(rp_fma(sum, t, terms[3]), t, terms[2]), t, terms[1]), t, terms[0]);
}

RP_MATHS rp_vf rp_gamma_position(const rp_gamma_values *values, rp_vf v) {
    return rp_clamp_unit(v * values->inverse_white);
}

/* For the position x of a sample, which is `lit` once negative values have become 0. */
RP_MATHS rp_vf rp_gamma_at(const rp_gamma_values *values, int mode, rp_vf x, rp_vf lit) {
    rp_vf scale = rp_lookup16(values->by_low_exponent, rp_bits(x) >> 23);
    if (mode & RP_GAMMA_DEEP)
        scale = scale * rp_lookup16(values->by_high_exponent, rp_bits(x) >> 27);
    rp_vf power = rp_gamma_polynomial(values, mode & ~RP_GAMMA_DEEP, rp_mantissa(x));
    /* The line is drawn from the sample, so that an invalid one stays invalid. */
    return rp_if_at_most(x, values->knee, lit * values->slope, rp_fma(power, scale, values->offset));
}

RP_MATHS rp_vf rp_gamma(const rp_gamma_values *values, int mode, rp_vf v, rp_sample at) {
    return rp_gamma_at(values, mode, rp_gamma_position(values, v), rp_at_least(v, 0.0f));
}

/* The same, but an invalid sample gives 0. */
RP_MATHS rp_vf rp_gamma_bounded(const rp_gamma_values *values, int mode, rp_vf v) {
    rp_vf lit = rp_max(v, rp_splat(0.0f));
    return rp_gamma_at(values, mode, rp_at_most(lit * values->inverse_white, 1.0f), lit);
}

#ifdef RP_HOST_HALF
/* Interpolates m^power at Chebyshev points of 1..2, and returns the largest relative error. */
static double fit_power(double power, int degree, float *terms) {
    double centre = degree > 4 ? 1.5 : 0, nodes[RP_GAMMA_MAX_DEGREE + 1], exact[RP_GAMMA_MAX_DEGREE + 1];
    for (int i = 0; i <= degree; i++) {
        /* The outermost points lie on 1 and 2, so that the curve has no step between octaves. */
        double spread = cos(M_PI * (i + 0.5) / (degree + 1)) / cos(M_PI * 0.5 / (degree + 1));
        nodes[i] = 1.5 + 0.5 * spread - centre;
        exact[i] = pow(nodes[i] + centre, power);
    }
    /* Divided differences, then from Newton's form to plain powers. */
    for (int order = 1; order <= degree; order++)
        for (int i = degree; i >= order; i--)
            exact[i] = (exact[i] - exact[i - 1]) / (nodes[i] - nodes[i - order]);
    for (int order = degree - 1; order >= 0; order--)
        for (int i = order; i < degree; i++)
            exact[i] -= nodes[order] * exact[i + 1];

    for (int i = 0; i <= degree; i++)
        terms[i] = (float)exact[i];
    double worst = 0;
    for (int step = 0; step <= 32; step++) {
        double mantissa = 1 + step / 32.0, sum = 0;
        for (int i = degree; i >= 0; i--)
            sum = sum * (mantissa - centre) + exact[i];
        worst = fmax(worst, fabs(sum / pow(mantissa, power) - 1));
    }
    return worst;
}

/* Fits the least degree that is exact enough, and returns it. Higher terms are 0. */
static int fit_least_degree(double power, double white, float terms[RP_GAMMA_MAX_DEGREE + 1]) {
    /* A quarter of a count; where white is too small for counts to matter, all that a float holds. */
    double tolerance = white >= 255 ? fmax(0.25 / white, 3e-7) : 3e-7;
    static const int degrees[] = {4, 6, RP_GAMMA_MAX_DEGREE};
    int choice = 0;
    while (fit_power(power, degrees[choice], terms) > tolerance && choice + 1 < RP_COUNT(degrees))
        choice++;
    for (int i = degrees[choice] + 1; i <= RP_GAMMA_MAX_DEGREE; i++)
        terms[i] = 0;
    return degrees[choice];
}

static int set_up_gamma(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_gamma_values *values = phase->values;
    bool srgb = rp_option(setup, "value")->choice == 0;
    double white = phase->layout.white, power = 1 / (srgb ? 2.4 : rp_number(setup, "value"));

    /* sRGB's degree is enough for the usual powers, so a change among them compiles nothing. */
    int usual = fit_least_degree(1 / 2.4, white, values->polynomial);
    int needed = fit_least_degree(power, white, values->polynomial), degree = needed > usual ? needed : usual;
    values->centre = needed > 4 ? 1.5f : 0;
    phase->mode = degree | (srgb ? 0 : RP_GAMMA_DEEP);
    phase->operations = degree;
    phase->layout.is_srgb = srgb;
    phase->layout.is_picture = true;
    phase->white_need = RP_NEEDS_WHITE_OF_FLOATS;
    rp_bound_by_white(&phase->layout);

    double height = srgb ? 1.055 * white : white;
    for (int i = 0; i < 16; i++)
        values->by_low_exponent[i] = (float)(height * exp2(power * (i - 15)));
    for (int i = 0; i < 8; i++)
        values->by_high_exponent[i] = (float)exp2(power * 16 * (i - 7));
    /* The last entry serves x = 1 alone, which should give white itself. */
    rp_vf at_one = rp_gamma_polynomial(values, degree, rp_splat(1.0f));
    values->by_low_exponent[15] = (float)(height / at_one[0]);
    values->inverse_white = (float)(1 / white);
    if ((float)white * values->inverse_white < 1)
        values->inverse_white = nextafterf(values->inverse_white, INFINITY);

    values->offset = (float)(white - height);
    values->knee = srgb ? 0.0031308f : 0x1p-126f;
    values->slope = srgb ? 12.92f : 0;
    return RP_OK;
}

/* What rp_gamma would give above the knee, were it not for rounding. */
static double unrounded_curve(const rp_gamma_values *values, int degree, double x) {
    int exponent;
    double t = 2 * frexp(x, &exponent) - values->centre, power = 0;
    for (int i = degree; i >= 0; i--)
        power = power * t + values->polynomial[i];
    return power * values->by_low_exponent[14 + exponent] + values->offset;
}

static bool is_srgb(int mode) {
    return !(mode & RP_GAMMA_DEEP);
}

static void find_srgb_steps(const void *own_values, int mode, double scale, double steps[255]) {
    const rp_gamma_values *values = own_values;
    for (int level = 0; level < 255; level++) {
        double wanted = (level + 0.5) / scale, x = wanted / values->slope * values->inverse_white;
        bool is_curved = x > values->knee;
        if (is_curved)
            x = pow(((level + 0.5) / 255 + 0.055) / 1.055, 2.4);
        for (int round = 0; is_curved && round < 3; round++)
            x *= 1 + 2.4 * (wanted - unrounded_curve(values, mode, x)) / (wanted - values->offset);
        steps[level] = x;
    }
}

static const rp_stage rp_gamma_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Applies a tone curve: white * f(clip(v / white, 0, 1)).",
    .options = {{"value", "srgb|G", "f is the sRGB curve, or x^(1/G)", .choices = "srgb",
                 RP_NUMBER(0.1, 10)}},
    .values_size = sizeof(rp_gamma_values),
    .approximate = true,
    .set_up = set_up_gamma,
    .has_steps = is_srgb,
    .find_steps = find_srgb_steps,
};
#endif

#endif
