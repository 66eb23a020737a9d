/* What the m2cgen-c back end needs of <math.h>, where there is no C library. zig supplies exp. */
double exp(double x);
#define isfinite(x) __builtin_isfinite(x)
#define isnan(x) __builtin_isnan(x)
#define NAN __builtin_nanf("")
