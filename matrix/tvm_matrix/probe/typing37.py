"""Python 3.7 lacks TypedDict and Protocol, so there these classes only hold their annotations."""

import sys

if sys.version_info >= (3, 8):
    from typing import Protocol, TypedDict
else:

    class TypedDict(dict):
        def __init_subclass__(cls, total=True):
            pass

    Protocol = object

__all__ = ["Protocol", "TypedDict"]
