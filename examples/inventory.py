#!/usr/bin/env python3
"""Lists a machine's GPUs, NICs and drives, with where each one sits. Usage: inventory.py [INPUT]

It needs nothing but libtopofile.so.1, where the dynamic loader finds it.
"""

import ctypes
import itertools
import os
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_void_p
from typing import Any, List, Optional

COLUMNS = [b"role", b"product", b"slot", b"numa_node", b"link", b"serial"]

lib = ctypes.CDLL("libtopofile.so.1")
# Text that we must free stays a pointer: ctypes would copy a c_char_p, and lose its address.
lib.topofile_load.restype = c_void_p
lib.topofile_parent.restype = c_void_p
lib.topofile_select.restype = POINTER(c_char_p)
lib.topofile_get.restype = c_int
lib.topofile_error_message.restype = c_char_p


class TopofileError(Exception):
    pass


def call(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument is for an error."""
    error = c_void_p()
    result = function(*arguments, byref(error))
    if error:
        message = lib.topofile_error_message(error).decode()
        lib.topofile_error_free(error)
        raise TopofileError(message)
    return result


def take(text: c_void_p) -> str:
    copy = ctypes.string_at(text).decode()
    lib.topofile_string_free(text)
    return copy


def select(topology: c_void_p, expression: bytes) -> List[bytes]:
    selectors = call(lib.topofile_select, topology, expression)
    copy: List[bytes] = list(itertools.takewhile(bool, selectors))
    lib.topofile_list_free(selectors)
    return copy


def get(topology: c_void_p, selector: bytes, name: bytes) -> Optional[str]:
    value = c_void_p()
    return take(value) if call(lib.topofile_get, topology, selector, name, byref(value)) else None


def print_inventory(source: str) -> None:
    topology = c_void_p(call(lib.topofile_load, os.fsencode(source)))
    try:
        for device in select(topology, b"gpu:all nic:all drive:all"):
            values = [get(topology, device, name) for name in COLUMNS]
            parent = take(c_void_p(call(lib.topofile_parent, topology, device)))
            print(device.decode(), *("-" if value is None else value for value in values), parent, sep="\t")
    finally:
        lib.topofile_free(topology)


if __name__ == "__main__":
    try:
        print_inventory(sys.argv[1] if len(sys.argv) > 1 else "live")
    except TopofileError as failure:
        print(f"inventory: {failure}", file=sys.stderr)
        sys.exit(2)
