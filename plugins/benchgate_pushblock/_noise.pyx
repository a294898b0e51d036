# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""Normal draws, and the arithmetic of antithetic pairs. `_streams` checks the shapes.

NumPy's draws would cost more than the rollouts do, and may change from one release to the next.
"""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint32_t, uint64_t

cdef extern from "_cpu.h":
    """
    WITH_VECTORS(draw)
    """
    void draw_widest(void *, int) noexcept nogil

cdef enum:
    BLOCK = 128

cdef union Bits:
    float number
    int32_t bits

cdef struct Words:
    uint32_t a, b

cdef struct Draws:
    uint64_t key
    float *out
    Py_ssize_t pairs


cdef inline Words mix(Words x, int turn) noexcept nogil:
    x.a += x.b
    x.b = (x.b << turn | x.b >> (32 - turn)) ^ x.a
    return x


cdef inline void four_rounds(Words *x, bint odd, uint32_t a, uint32_t b) noexcept nogil:
    if odd:
        x[0] = mix(mix(mix(mix(x[0], 17), 29), 16), 24)
    else:
        x[0] = mix(mix(mix(mix(x[0], 13), 15), 26), 6)
    x.a += a
    x.b += b


cdef inline Words threefry(uint64_t key, uint32_t counter) noexcept nogil:
    """Threefry-2x32 with 20 rounds (Salmon et al., 2011), which needs only adds and shifts."""
    cdef uint32_t k0 = <uint32_t>key, k1 = key >> 32, k2 = k0 ^ k1 ^ <uint32_t>0x1BD11BDA
    cdef Words x = Words(counter + k0, k1)
    four_rounds(&x, False, k1, k2 + 1)
    four_rounds(&x, True, k2, k0 + 2)
    four_rounds(&x, False, k0, k1 + 3)
    four_rounds(&x, True, k1, k2 + 4)
    four_rounds(&x, False, k2, k0 + 5)
    return x


cdef inline float uniform(uint32_t word) noexcept nogil:
    """From the top 23 bits, and never 0 or 1."""
    return (<float><int32_t>(word >> 9) + <float>0.5) * <float>(1.0 / 8388608)


cdef inline float log(float x) noexcept nogil:
    cdef Bits near_one
    near_one.number = x
    # Take out the power of 2 that leaves a number between the roots of 1/2 and 2.
    cdef int32_t power = (near_one.bits - 0x3F3504F3) >> 23
    near_one.bits -= power * (1 << 23)
    cdef float t = (near_one.number - <float>1) / (near_one.number + <float>1), s = t * t
    cdef float series = <float>(2.0 / 3) + s * (<float>(2.0 / 5) + s * <float>(2.0 / 7))
    return <float>power * <float>0.69314718 + t * (<float>2 + s * series)


cdef inline void box_muller(float radius, uint32_t word, float *pair) noexcept nogil:
    """The angle lies within an eighth of a turn of the half-axis that two spare bits choose."""
    cdef float t = (uniform(word) - <float>0.5) * <float>1.57079633, s = t * t
    cdef float sine = <float>(-1.0 / 6) + s * (<float>(1.0 / 120) + s * <float>(-1.0 / 5040))
    cdef float cosine = <float>(1.0 / 24) + s * (<float>(-1.0 / 720) + s * <float>(1.0 / 40320))
    sine, cosine = t + t * s * sine, <float>1 + s * (<float>-0.5 + s * cosine)
    radius = -radius if word & 1 else radius
    pair[0] = radius * (sine if word & 2 else cosine)
    pair[1] = radius * (cosine if word & 2 else sine)


cdef void draw "draw_portably"(void *job) noexcept nogil:
    cdef Draws draws = (<Draws *>job)[0]
    cdef uint32_t[BLOCK] lengths, angles
    cdef float[BLOCK] radii
    cdef Words words
    cdef Py_ssize_t first = 0, n
    while first < draws.pairs:
        # Three short loops keep more of the CPU busy than one long one.
        for n in range(BLOCK):
            words = threefry(draws.key, <uint32_t>first + <uint32_t>n)
            lengths[n], angles[n] = words.a, words.b
        for n in range(BLOCK):
            radii[n] = sqrtf(<float>-2 * log(uniform(lengths[n])))
        for n in range(min(<Py_ssize_t>BLOCK, draws.pairs - first)):
            box_muller(radii[n], angles[n], &draws.out[2 * (first + n)])
        first += BLOCK


def fill_normal(uint64_t key, float[:, ::1] out, int vectors):
    cdef Draws draws = Draws(key, &out[0, 0], out.shape[0] * out.shape[1] // 2)
    with nogil:
        draw_widest(&draws, vectors)


def fill_pairs(const float[::1] centre, float sigma, const float[:, ::1] directions, float[:, ::1] out):
    cdef Py_ssize_t half = directions.shape[0], n, weight
    with nogil:
        for n in range(half):
            for weight in range(centre.shape[0]):
                out[n, weight] = centre[weight] + sigma * directions[n, weight]
                out[half + n, weight] = centre[weight] - sigma * directions[n, weight]


def add_weighted(float[::1] centre, const double[::1] gains, const float[:, ::1] directions):
    """In a fixed order, which a matrix product does not promise."""
    cdef Py_ssize_t n, weight
    with nogil:
        for n in range(directions.shape[0]):
            for weight in range(centre.shape[0]):
                centre[weight] += <float>gains[n] * directions[n, weight]
