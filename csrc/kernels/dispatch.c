/* Which of the compiled back ends this CPU can run. */
#include "kernels/kernels.h"

extern const bc_kernels bc_kernels_blas, bc_kernels_avx2, bc_kernels_avx512, bc_kernels_neon;

#ifdef BC_HAVE_avx2
#include <cpuid.h>
#include <stdatomic.h>

/* Bits of XCR0, which are set if the operating system saves these registers. */
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* Not __builtin_cpu_supports, which needs a library that clang-cl does not link. */
static size_t ask_for_lanes(void) {
    unsigned unused, basic, extended, saved;
    if (!__get_cpuid(1, &unused, &unused, &basic, &unused) ||
        !has_all(basic, bit_OSXSAVE | bit_AVX | bit_FMA) ||
        !__get_cpuid_count(7, 0, &unused, &extended, &unused, &unused))
        return 1;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    if (!has_all(extended, bit_AVX2) || !has_all(saved, SAVES_YMM)) return 1;
    bool has_avx512 = has_all(extended, bit_AVX512F | bit_AVX512BW | bit_AVX512VL);
    return has_avx512 && has_all(saved, SAVES_ZMM) ? 8 : 4;
}

/* The answer is kept, because cpuid is slow in a virtual machine. */
static size_t usable_lanes(void) {
    static atomic_size_t lanes;
    if (!lanes) lanes = ask_for_lanes();
    return lanes;
}
#endif

const bc_kernels *bc_usable_kernels(size_t rank) {
    const bc_kernels *usable[4];
    size_t count = 0;
#ifdef BC_HAVE_avx512
    if (usable_lanes() >= 8) usable[count++] = &bc_kernels_avx512;
#endif
#ifdef BC_HAVE_avx2
    if (usable_lanes() >= 4) usable[count++] = &bc_kernels_avx2;
#endif
#ifdef BC_HAVE_neon
    usable[count++] = &bc_kernels_neon; /* part of the AArch64 baseline */
#endif
    usable[count++] = &bc_kernels_blas;
    return rank < count ? usable[rank] : NULL;
}
