"""These are short versions of the three headers of libcu++ that TVM includes in every source.

NVRTC spends nine tenths of its time on the real ones, of which kernels use only these names. The templates
that have no body make a kernel that does use them fail, and it is then compiled with the real headers.
"""

from __future__ import annotations

from pathlib import Path

HEADERS = {
    "cstdint": """
        typedef signed char int8_t;
        typedef signed short int16_t;
        typedef signed int int32_t;
        typedef signed long long int64_t;
        typedef unsigned char uint8_t;
        typedef unsigned short uint16_t;
        typedef unsigned int uint32_t;
        typedef unsigned long long uint64_t;
    """,
    "type_traits": """
        template <class A, class B> struct is_same { static constexpr bool value = false; };
        template <class A> struct is_same<A, A> { static constexpr bool value = true; };
        template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
        template <class> struct is_integral;
        template <class> struct is_signed;
        template <class> struct is_unsigned;
        template <class> struct is_floating_point;
        template <bool, class = void> struct enable_if;
        template <bool, class, class> struct conditional;
    """,
    "limits": """
        template <class> struct numeric_limits;
        template <> struct numeric_limits<float> {
            static __device__ float infinity() { return __int_as_float(0x7f800000); }
        };
    """,
}


def write(folder: str) -> None:
    place = Path(folder, "cuda", "std")
    place.mkdir(parents=True)
    for name, body in HEADERS.items():
        (place / name).write_text("#pragma once\nnamespace cuda { namespace std {" + body + "} }\n")
