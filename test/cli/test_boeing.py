"""Harwell-Boeing and Rutherford-Boeing files, with their right-hand sides."""

from command import SADDLE
from readers import B, ReadingTest

# The lower triangle of SADDLE by columns.
POINTERS = [1, 4, 6, 8, 8]
INDICES = [1, 2, 4, 2, 3, 3, 4]
VALUES = [4, -1, 1, 5, 2, 6, -3]
FORMATS = "(4I3)           (4I3)           (3E12.4)            (3E12.4)"


def cards(numbers, spec="{:3d}", fields=4):
    rows = (numbers[k : k + fields] for k in range(0, len(numbers), fields))
    return ["".join(map(spec.format, row)) for row in rows]


def reals(numbers):
    return cards(numbers, "{:12.4E}", 3)


def boeing(kind, sizes, *lines, formats=FORMATS):
    """The lines start at number 5. The counts of cards are not true, as in many real files."""
    head = (
        f"{'A saddle point':72}SADDLE",
        f"{1:14}" * 5,
        f"{kind:14}" + "".join(cards(sizes, "{:14}")),
    )
    return "".join(f"{line}\n" for line in (*head, formats, *lines))


def saddle(*tail, head=(), kind="RSA", pointers=POINTERS, indices=INDICES, values=None, **more):
    """With no head, its pointers are on lines 5 and 6, indices on 7 and 8, values on 9 to 11."""
    lines = *head, *cards(pointers), *cards(indices), *(values or reals(VALUES)), *tail
    return boeing(kind, [4, 4, 7, 0], *lines, **more)


def with_format(text, values):
    return saddle(values=values, formats=f"(4I3) (4I3) {text}")


class Matrices(ReadingTest):
    def test_symmetric(self):
        self.assert_matrix(saddle())
        self.assert_matrix(saddle().lower())

    def test_rutherford_boeing(self):
        lines = (
            "saddle",
            "4 1 1 2",
            "isa 4 4 7 0",
            "(26I3) (40I2) (4I3)",
            *cards(POINTERS, fields=26),
        )
        lines += *cards(INDICES, "{:2d}", 40), *cards(VALUES)
        self.assert_matrix("\n".join(lines))

    def test_upper_triangle(self):
        values = reals([4, -1, 5, 2, 6, 1, -3])
        self.assert_matrix(
            saddle(pointers=[1, 2, 4, 6, 8], indices=[1, 1, 2, 2, 3, 1, 3], values=values)
        )

    def test_unsymmetric_type_with_symmetric_values(self):
        lines = *cards([1, 3, 5]), *cards([1, 2, 1, 2]), *reals([3, 1, 1, 5])
        self.assert_matrix(boeing("RUA", [2, 2, 4, 0], *lines), [[3, 1], [1, 5]])

    def test_pattern(self):
        content = boeing("PSA", [2, 2, 2], *cards([1, 3, 3]), *cards([1, 2]), formats="(4I3) (4I3)")
        self.assert_matrix(content, [[1, 1], [1, 0]])

    def test_fields_that_touch(self):
        values = "0.400E+01-.100E+010.100E+01", "0.500E+010.200E+010.600E+01", "-.300E+01"
        content = boeing(
            "RSA", [4, 4, 7], "14688", "1242334", *values, formats="(80I1)(80I1)(3E9.3)"
        )
        self.assert_matrix(content)

    def test_spellings_of_formats(self):
        for text in "(1P3D12.4)", "( 1p, 3es12.4e2 )", "(3(1X,E11.4))", "(3(1PE12.4))", "(3G12.4)":
            with self.subTest(text):
                self.assert_matrix(with_format(text, reals(VALUES)))
        self.assert_matrix(with_format("(7F5.1)", cards(VALUES, "{:5.1f}", 7)))

    def test_formats_that_skip_columns(self):
        values = "0.400E+01-.100E+010.100E+01", "0.500E+010.200E+010.600E+01", "-.300E+01"
        lines = "  14688", " 1 2 4 2 3 3 4", *(" " + line for line in values)
        formats = "(2X,8I1) (1X,7(I1,1X)) (1X,1P,3E9.3)"
        self.assert_matrix(boeing("RSA", [4, 4, 7], *lines, formats=formats))
        unskipped = boeing("RSA", [4, 4, 7], *lines[:2], *values, formats=formats)
        self.assert_matrices_refused((unskipped, 7, "skips columns"))

    def test_both_triangles_that_agree(self):
        lines = *cards([1, 3, 5]), *cards([1, 2, 1, 2]), *reals([3, 1, 1, 5])
        self.assert_matrix(boeing("RSA", [2, 2, 4], *lines), [[3, 1], [1, 5]], "both triangles")

    def test_blank_for_the_sign_of_an_exponent(self):
        self.assert_matrix(saddle(values=[line.replace("E+", "D ") for line in reals(VALUES)]))

    def test_fields_of_another_width(self):
        self.assert_matrix(saddle(values=cards(VALUES, " {:.16E}", 3)))

    def test_leftovers_in_the_margin(self):
        self.assert_matrix(saddle(values=[f"{line:72}SADD0001" for line in reals(VALUES)]))

    def test_blank_lines_and_titles(self):
        self.assert_matrix("From the archive\n\n" + saddle().replace("\n", "\n\n"))

    def test_indices_from_zero(self):
        content = saddle(pointers=[k - 1 for k in POINTERS], indices=[k - 1 for k in INDICES])
        self.assert_matrix(content, remark="^a.mtx:5: the indices count from 0")

    def test_elements(self):
        lists = *cards([1, 3, 5]), *cards([1, 2, 3, 2])
        a = [[2, -1, 0], [-1, 7, 3], [0, 3, 6]]
        self.assert_matrix(boeing("RSE", [3, 2, 4, 6], *lists, *reals([2, -1, 2, 6, 3, 5])), a)
        full = reals([2, -1, -1, 2, 6, 3, 3, 5])
        self.assert_matrix(boeing("RUE", [3, 2, 4, 8], *lists, *full), a)

    def test_element_that_names_a_variable_twice(self):
        lines = *cards([1, 3]), *cards([1, 1]), *reals([1, 10, 100])
        self.assert_matrix(boeing("RSE", [1, 1, 2, 3], *lines), [[121]])

    def test_facts(self):
        lists = *cards([1, 3, 3]), *cards([1, 2])
        for kind, total in ("CUA", 3 + 7j), ("CSA", 5 + 14j), ("CHA", 5):
            content = boeing(kind, [2, 2, 2], *lists, *reals([1, 0, 2, 7]))
            self.assert_facts(content, entries=2, sum=total.real, sum_imaginary=total.imag)
        self.assert_facts(
            boeing("RRA", [5, 2, 2], *lists, *reals([1, 2])), rows=5, columns=2, sum=3
        )
        self.assert_facts(
            boeing("PSE", [2, 2, 2], *lists), rows=2, columns=2, symmetric=True, sum=4
        )


class RightSides(ReadingTest):
    def test_full(self):
        two = [B[0], [7, 0, 0, 1]]
        self.assert_own_right_side(saddle(*reals(B[0]), head=["F  1  0"]))
        self.assert_own_right_side(saddle(*reals(two[0] + two[1]), head=["FNN 2"]), two)

    def test_guesses_and_solutions_are_passed_over(self):
        self.assert_own_right_side(saddle(*reals(B[0]), *reals([9] * 4) * 2, head=["FGX 1 0"]))
        self.assert_own_right_side(saddle(*reals(B[0]), *reals([9] * 4), head=["F X 1 0"]))

    def test_sparse(self):
        content = saddle(*cards([1, 3, 4]), *cards([1, 4, 2]), *reals([7, 8, 9]), head=["M 2 3"])
        self.assert_own_right_side(content, [[7, 0, 0, 8], [0, 9, 0, 0]])

    def test_by_element(self):
        lines = *cards([1, 3, 5]), *cards([1, 2, 3, 2]), *reals([2, -1, 2, 6, 3, 5])
        content = boeing("RSE", [3, 2, 4, 6], "M 1 0", *lines, *reals([1, 2, 4, 8]))
        self.assert_own_right_side(content, [[1, 10, 4]], [[2, -1, 0], [-1, 7, 3], [0, 3, 6]])

    def test_a_named_one_comes_first(self):
        self.assert_solves(SADDLE, B, saddle(*reals([9] * 4), head=["F 1 0"]))

    def test_a_system_named_for_its_right_side(self):
        self.assert_right_side(saddle(*reals(B[0]), head=["F 1 0"]))

    def test_supplementary_files(self):
        full = "loads", "rhsrd case 1   r 4 1 4", "(3E12.4)", *reals(B[0])
        self.assert_right_side("\n".join(full))
        sparse = "loads", "rhsrs          r 4 1 1", FORMATS, *cards([1, 2]), "  3", *reals([7])
        self.assert_right_side("\n".join(sparse), [[0, 0, 7, 0]])


class Refused(ReadingTest):
    def test_headers(self):
        self.assert_matrices_refused(
            (saddle(kind="RZA"), 7, "zeros on its diagonal"),
            (saddle(kind="QSA"), 3, "another file"),
            (saddle(kind="RRE"), 3, "rectangular elements"),
            (boeing("RRA", [3, 2, 1]), 3, "not square: 3 x 2"),
            (saddle(formats="(4I3) (4I3)"), 4, "expected 3 Fortran formats"),
            (with_format("(I3,2E12.4)", None), 4, r"\(I3,2E12.4\) is not one repeated field"),
            (saddle(kind="RSE", head=["M 2 0"]), 5, "only one right-hand side"),
        )

    def test_pointers_and_indices(self):
        self.assert_matrices_refused(
            (saddle(pointers=[2, 4, 6, 8, 8]), 5, "first pointer is 2"),
            (saddle(pointers=[1, 6, 4, 8, 8]), 5, "number 3 falls from 6 to 4"),
            (saddle(pointers=[1, 4, 6, 7, 7]), 6, "cover 6 entries.* declares 7"),
            (saddle(pointers=[1, 4, 6, 8, 9]), 6, "pointer 9 is out of range"),
            (saddle(indices=[1, 2, 4, 2, 3, 3, 5]), 8, "row index 5 is out of range"),
            (saddle(indices=[1, 2, 0, 2, 3, 3, 4]), 7, "row index 0 is out of range"),
            (saddle(indices=[1, 2, 4, 1, 3, 3, 4]), 7, r"one triangle.*\(2,1\) disagrees"),
        )

    def test_values(self):
        self.assert_matrices_refused(
            (saddle(values=reals(VALUES[:6])), 10, "too few entries.* 6 of 7 values"),
            (saddle(values=reals([*VALUES, 1])), 11, "expected 1 field of width 12, but found 2"),
            (saddle(*reals([1])), 12, "too many entries"),
            (saddle(values=reals([4, float("nan"), *VALUES[2:]])), 9, "NaN"),
            (saddle(values=cards(VALUES, "{:12d}", 3)), 9, "'4' is ambiguous.* point"),
            (with_format("(1P,3E12.4)", cards(VALUES, "{:12.1f}", 3)), 9, "ambiguous.* exponent"),
            (saddle(*reals(B[0][:3]), head=["F 1 0"]), 13, "too few entries.* 3 of 4"),
        )

    def test_skew_symmetric_diagonal(self):
        content = self.write("a", saddle(kind="RZA"))
        self.assert_refused(["--info", content], "a:7", r"zeros on its diagonal.*\(1,1\)")

    def test_huge_element_of_a_pattern(self):
        lines = "    1 1002", "1" * 1001
        content = boeing("PSE", [1, 1, 1001], *lines, formats="(2I5) (1001I1)")
        self.assert_matrices_refused((content, 6, "1001 variables"))
