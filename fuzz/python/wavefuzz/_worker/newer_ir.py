"""Triton brings its own LLVM, which may be newer than the emulator's."""

import math
import re
import struct

#: The bits of the exponent and of the fraction.
_FORMATS = {"half": (5, 10), "bfloat": (8, 7), "float": (8, 23), "double": (11, 52)}
_TOKEN = re.compile(
    r"""  "[^"]*" | [%@!][-\w.$]+ | ;.*
        | \b(?P<type>half|bfloat|float|double)\b
        | (?<![\w.])(?P<literal>
              f0x[0-9A-Fa-f]+ | [-+](?:inf|qnan|s?nan\(0x[0-9A-Fa-f]+\)) | -?\d+\.\d+e[-+]\d+)
    """,
    re.VERBOSE,
)


def for_llvm_22(ir: str) -> str:
    """The same module, spelt as LLVM 22 reads it."""
    latest_type = "double"

    def respell(token: re.Match[str]) -> str:
        # A literal has the type that was last named, as in `fmul float %x, 1.000000e-01`.
        nonlocal latest_type
        latest_type = token["type"] or latest_type
        if not token["literal"]:
            return token[0]
        return _as_hexadecimal(_bits_of(token[0], *_FORMATS[latest_type]), latest_type)

    ir = re.sub(r'^target triple = "amdgpu[^-]*', 'target triple = "amdgcn', ir, flags=re.M)
    return _TOKEN.sub(respell, ir)


def _bits_of(literal: str, exponent_bits: int, fraction_bits: int) -> int:
    if literal.startswith("f0x"):
        return int(literal[1:], 16)
    sign = literal.startswith("-") << (exponent_bits + fraction_bits)
    infinity, quiet = (2**exponent_bits - 1) << fraction_bits, 1 << (fraction_bits - 1)
    name, _, payload = literal.lstrip("+-").rstrip(")").partition("(")
    if name in ("inf", "snan", "qnan", "nan"):
        return sign | infinity | quiet * (name in ("qnan", "nan")) | int(payload or "0", 16)

    # A decimal need no longer be exact: it stands for the nearest value of its type.
    magnitude, least_exponent = float(name), 2 - 2 ** (exponent_bits - 1)
    exponent = max(math.frexp(magnitude)[1] - 1, least_exponent) if magnitude else least_exponent
    significand = round(math.ldexp(magnitude, fraction_bits - exponent))
    return sign | (((exponent - least_exponent) << fraction_bits) + significand)


def _as_hexadecimal(bits: int, type_name: str) -> str:
    if type_name in ("half", "bfloat"):
        return f"0x{'H' if type_name == 'half' else 'R'}{bits:04X}"
    # A float is written as the double of the same value. Converting a NaN could change its payload.
    if type_name == "float" and bits >> 23 & 0xFF == 0xFF:
        bits = bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    elif type_name == "float":
        (value,) = struct.unpack("<f", bits.to_bytes(4, "little"))
        bits = int.from_bytes(struct.pack("<d", value), "little")
    return f"0x{bits:016X}"
