/* A function marked FOR_AVX2 holds a copy of all that it calls, compiled for AVX2. */
#if defined(__x86_64__)
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#define FOR_AVX2 __attribute__((target("avx2"), flatten))
#else
#define HAS_AVX2 0
#define FOR_AVX2
#endif
