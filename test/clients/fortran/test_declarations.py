"""The Fortran module declares all that the header does, and with the same names and types."""

import re
import unittest

import header

SOURCE = (header.ROOT / "bindings/fortran/mfsolve.f90").read_text()
TEXT = re.sub(r"&\n\s*", "", re.sub(r"!.*", "", SOURCE))
KINDS = {
    "integer(c_int)": "int",
    "integer(c_int64_t)": "int64_t",
    "real(c_double)": "double",
    "type(c_ptr)": "pointer",
    "type(c_funptr)": "pointer",
    "": "void",
}


def declarations(body):
    """The type, the attributes and the name of each variable."""
    for left, names in re.findall(r"^\s*(.*) :: (.*)", body, re.M):
        kind, *attributes = left.split(", ")
        for name in re.findall(r"\w+", names):
            yield kind, attributes, name


def interfaces():
    head = r'(\S*) (function|subroutine) (\w+)\(([^)]*)\) bind\(c(?:, name="(\w+)")?\)'
    for result, _, name, listed, c_name, body in re.findall(head + r"(.*?)end \2", TEXT, re.S):
        if c_name == "strlen":
            continue
        kinds = {
            variable: KINDS[kind] if "value" in attributes else "pointer"
            for kind, attributes, variable in declarations(body)
        }
        arguments = [(kinds[each], each) for each in re.findall(r"\w+", listed)]
        yield c_name or name, (KINDS[result], arguments)


class Declarations(unittest.TestCase):
    maxDiff = None

    def test_constants(self):
        found = re.findall(r"parameter, public :: (\w+) = (2\*\*)?(-?\d+)$", TEXT, re.M)
        values = {name: 2 ** int(number) if power else int(number) for name, power, number in found}
        self.assertEqual(values, header.constants())

    def test_structures(self):
        found = re.findall(r"type, bind\(c\), public :: (\w+)\n(.*?)end type", TEXT, re.S)
        fields = {
            name: [(KINDS[kind], field) for kind, _, field in declarations(body)]
            for name, body in found
        }
        self.assertEqual(fields, header.structures())

    def test_functions(self):
        self.assertEqual(dict(interfaces()), header.functions())

    def test_public_names(self):
        public = re.findall(r"\w+", " ".join(re.findall(r"^ *public :: (.*)", TEXT, re.M)))
        self.assertEqual(set(public), {*header.functions(), "mf_string"})
