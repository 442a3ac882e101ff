"""What mfsolve.h declares, for the tests that keep the bindings in step with it.

A type is reduced to what the calling convention sees: "pointer", "int", "int64_t", "double" or
"void". A declaration is such a type and a name.
"""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TEXT = re.sub(r"/\*.*?\*/", "", (ROOT / "include/mfsolve.h").read_text("utf-8"), flags=re.S)
INTS = ("unsigned", "mf_status", "mf_part")


def declaration(text):
    *words, name = re.findall(r"\w+", text)
    return "pointer" if "*" in text else "int" if words[-1] in INTS else words[-1], name


def constants():
    found = re.findall(r"\b(MF_\w+) = (-?\d+)(?: << (\d+))?", TEXT)
    assert {name for name, _, _ in found} == set(re.findall(r"\bMF_\w+", TEXT))
    return {name: int(value) << int(shift or 0) for name, value, shift in found}


def structures():
    """The fields of each."""
    found = {}
    for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", TEXT, re.S):
        found[name] = []
        for line in body.split(";")[:-1]:
            first, *others = line.split(",")
            kind, field = declaration(first)
            found[name] += [(kind, each.strip(" *")) for each in [field, *others]]
    return found


def functions():
    """The result and the arguments of each, and of the callback."""
    found = {}
    for head, arguments in re.findall(r"^([\w *]+)\((.*?)\);", TEXT, re.S | re.M):
        result, name = declaration(head)
        found[name] = result, [declaration(each) for each in arguments.split(",") if each != "void"]
    assert set(found) == set(re.findall(r"\b(mf_\w+)\(", TEXT))
    return found
