"""The fixed-point arithmetic of the features: integers that count 16,384ths."""

from solekit_device.viper import const, micropython

FRACTION_BITS = const(14)
ONE = const(1 << FRACTION_BITS)
_LARGEST_RATIO = const(64)
_LN_2_Q15 = const(22_713)


@micropython.viper
def ratio(part: int, whole: int) -> int:
    """`part / whole`, held between 0 and 64."""
    if part <= 0:
        return 0
    if part // _LARGEST_RATIO >= whole:
        return _LARGEST_RATIO * ONE
    while (part | whole) >> 16:
        part >>= 1
        whole >>= 1
    return ((part << FRACTION_BITS) + (whole >> 1)) // whole


def ln(number: int) -> int:
    """The natural logarithm of a whole number from 1 to 32,767.

    Boards round `math.log` differently from hosts. Here, each squaring yields a bit of log2.
    """
    whole_bits = 0
    while number >> (whole_bits + 1):
        whole_bits += 1
    mantissa = (number << FRACTION_BITS) >> whole_bits
    fraction = 0
    for _ in range(FRACTION_BITS):
        mantissa = (mantissa * mantissa + ONE // 2) >> FRACTION_BITS
        fraction <<= 1
        if mantissa >= 2 * ONE:
            mantissa >>= 1
            fraction += 1
    return (whole_bits * _LN_2_Q15 + (fraction * _LN_2_Q15 >> FRACTION_BITS) + 1) >> 1
