"""This package knows each release's Python names, and finds a program's uses of them. See docs/names.md."""
