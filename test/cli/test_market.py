"""Matrix Market: each accepted form gives the right values; each refusal, the line and cause."""

from command import SADDLE, array, coordinate, market, parse_array
from readers import GENERAL, SYMMETRIC, B, ReadingTest

SMALL = [[3, 1], [1, 5]]
SMALL_BODY = "2 2 3\n1 1 3\n2 1 1\n2 2 5\n"


class Matrices(ReadingTest):
    def test_either_triangle(self):
        self.assert_matrix(coordinate(SADDLE))
        self.assert_matrix(coordinate(SADDLE, keep=lambda i, j: i <= j))

    def test_general(self):
        self.assert_matrix(coordinate(SADDLE, "real general", lambda i, j: True))

    def test_general_that_differs_by_rounding(self):
        entries = "1 1 3", "2 1 1.0000000000000002", "1 2 0.9999999999999998", "2 2 5"
        self.assert_matrix(market(GENERAL, "2 2 4", *entries), SMALL)

    def test_integer_and_real_hermitian(self):
        self.assert_matrix(coordinate(SADDLE, "integer symmetric"))
        self.assert_matrix(coordinate(SADDLE, "real hermitian"))

    def test_pattern_has_ones(self):
        pattern = market("coordinate pattern symmetric", "2 2 2", "1 1", "2 1")
        self.assert_matrix(pattern, [[1, 1], [1, 0]])

    def test_arrays(self):
        self.assert_matrix(array(SADDLE))
        lower = [SADDLE[i][j] for j in range(4) for i in range(j, 4)]
        self.assert_matrix(market("array real symmetric", "4 4", *lower))

    def test_duplicates_are_summed(self):
        self.assert_matrix(market(SYMMETRIC, "2 2 4", "1 1 1", "2 2 5", "1 1 2", "2 1 1"), SMALL)

    def test_spacing_blank_lines_and_comments(self):
        body = "\n% a\n\n  2\t2   3 % size\n\n1 1 3\t\n # b\n2\t1\t1 ! c\n\f\n2 2 5\n% end\n\n\x1a"
        self.assert_matrix(market(SYMMETRIC) + body, SMALL)

    def test_spellings_of_numbers(self):
        self.assert_matrix(
            market(SYMMETRIC, "2 2 3", "+1 +1 +3.", "02 1 .1D+1", "2 2 50d-1"), SMALL
        )

    def test_loose_banners(self):
        for banner in (
            "%%matrixmarket MATRIX Coordinate Real Symmetric ",
            "%MatrixMarket matrix coordinate real symmetric",
            "  %% MatrixMarket\tmatrix  coordinate double symmetric",
            "Matrix Market matrix sparse real symmetric",
            "%%MatrixMarket symmetric coordinate",
            "%%MatrixMarket matrix coordinate real symmetric % by hand",
        ):
            with self.subTest(banner):
                self.assert_matrix(f"{banner}\n{SMALL_BODY}", SMALL)

    def test_banner_without_symmetry(self):
        self.assert_matrix(market("array real", "2 2", 3, 1, 1, 5), SMALL, "mtx:1: .*'general'")

    def test_title_above_the_banner(self):
        title = "Brücke 7, stiffness\n2024\n\n% Matrix Market file of a bridge\n"
        self.assert_matrix(title + market(SYMMETRIC) + SMALL_BODY, SMALL)

    def test_indices_from_zero(self):
        content = market(SYMMETRIC, "2 2 3", "1 1 5", "1 0 1", "0 0 3")
        self.assert_matrix(content, SMALL, "^a.mtx:4: the indices count from 0")
        self.assertIn("warning", self.run_command("a.mtx").stderr)

    def test_lis_right_side(self):
        entries = coordinate(SADDLE, "real general", lambda i, j: True).splitlines()[2:]
        b = [f"{i + 1} {value}" for i, value in enumerate(B[0])]
        x = [f"{i + 1} 9" for i in range(4)]
        self.assert_own_right_side(market(GENERAL, "4 4 11 1 0", *entries, *b))
        self.assert_own_right_side(market(GENERAL, "4 4 11 1 1", *entries, *b, *x))
        self.assert_matrix(market(GENERAL, "4 4 11 1 0", *entries, *b))
        self.assert_matrix(market(GENERAL, "4 4 11 0 0", *entries))
        self.assert_matrices_refused(
            (market(GENERAL, "4 4 11 1 0", *entries, *b[:3]), 16, "right-hand side.* 3 of 4")
        )


class Facts(ReadingTest):
    def test_any_shape(self):
        content = market(GENERAL, "2 3 2", "1 3 1.5", "2 1 4")
        self.assert_facts(content, rows=2, columns=3, entries=2, symmetric=False, sum=5.5)
        self.assert_facts(market(GENERAL, "0 0 0"), rows=0, entries=0, sum=0)

    def test_every_symmetry_of_complex_values(self):
        for symmetry, triangle, total in (
            ("general", None, 3 + 7j),
            ("symmetric", ("1 0", "2 7", "0 0"), 5 + 14j),
            ("hermitian", ("1 0", "2 7", "0 0"), 5),
        ):
            facts = dict(
                sum=total.real, sum_imaginary=total.imag, symmetric=symmetry == "symmetric"
            )
            values = triangle or ("1 0", "2 7", "0 0", "0 0")
            with self.subTest(symmetry):
                sparse = market(f"coordinate complex {symmetry}", "2 2 2", "1 1 1 0", "2 1 2 7")
                self.assert_facts(sparse, **facts)
                self.assert_facts(market(f"array complex {symmetry}", "2 2", *values), **facts)

    def test_skew_symmetric(self):
        for content in (
            market("coordinate complex skew-symmetric", "3 3 3", "2 1 1 2", "3 2 4 5", "1 1 0 0"),
            market("array integer skew-symmetric", "3 3", 1, 2, 3),
        ):
            self.assert_facts(content, rows=3, entries=3, symmetric=False, sum=0, sum_imaginary=0)

    def test_sum_survives_cancellation(self):
        self.assert_facts(array([[1e30, 1.5, -1e30]]), sum=1.5)


class RightSides(ReadingTest):
    def test_many_columns(self):
        b = [[float(i * k - 2) for i in range(4)] for k in range(7)]
        self.assert_right_side(array(b), b)

    def test_coordinate(self):
        sparse = market(GENERAL, "4 3 3", "2 1 5", "4 3 1", "2 1 1")
        self.assert_right_side(sparse, [[0, 6, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]])

    def test_triangles_are_mirrored(self):
        self.assert_right_side(market("array real symmetric", "2 2", 1, 2, 3), [[1, 2], [2, 3]])
        self.assert_right_side(coordinate([[1, 2], [2, 3]]), [[1, 2], [2, 3]])
        skew = market("array real skew-symmetric", "3 3", 1, 2, 3)
        self.assert_right_side(skew, [[0, 1, 2], [-1, 0, 3], [-2, -3, 0]])

    def test_vectors(self):
        banner = "%%MatrixMarket vector {} real general\n".format
        self.assert_right_side(banner("array") + "2\n7\n8\n", [[7, 8]])
        self.assert_right_side(banner("coordinate") + "2\n2 8\n1 7\n", [[7, 8]])
        self.assert_right_side(banner("coordinate") + "3 1\n2 8\n", [[0, 8, 0]])
        self.assert_right_side(banner("coordinate") + "2\n1 8\n0 7\n", [[7, 8]], "from 0")

    def test_one_by_one(self):
        files = coordinate([[4]]), market("array real symmetric", "1 1", 2)
        done = self.run_command(self.write("a", files[0]), self.write("b", files[1]), "-o", "-")
        self.assertEqual(parse_array(done.stdout), [[0.5]])


class Refused(ReadingTest):
    def test_banners(self):
        self.assert_matrices_refused(
            (market("banded real general", "1 1", "1"), 1, "'banded'"),
            (market("real general", "1 1", "1"), 1, "neither 'coordinate' nor 'array'"),
            (market("array real general symmetric"), 1, "both 'general' and 'symmetric'"),
            (market("array pattern general", "1 1"), 1, "pattern"),
            ("%%MatrixMarket vector array real symmetric\n1\n1\n", 1, "vector"),
            ("1 1 3\n" + market(SYMMETRIC) + SMALL_BODY, 1, "before the Matrix Market banner"),
        )

    def test_what_cannot_be_solved(self):
        self.assert_matrices_refused(
            (market(GENERAL, "3 2 1", "1 1 1"), 2, "not square: 3 x 2"),
            (market(SYMMETRIC, "0 0 0"), 2, "no rows"),
        )

    def test_both_triangles_count_once_if_they_agree(self):
        self.assert_matrix(coordinate(SADDLE, keep=lambda i, j: True), remark="both triangles")
        summed = market(SYMMETRIC, "2 2 4", "1 1 3", "2 1 0.1", "2 1 0.2", "1 2 0.3")
        self.assert_matrix(summed, [[3, 0.3], [0.3, 0]], "mtx:6: .*both triangles")
        pair = "2 2 2", "2 1 1 2", "1 2 1 -2"
        self.assert_facts(market("coordinate complex hermitian", *pair), sum=2, sum_imaginary=0)
        self.assert_matrices_refused(
            (market("coordinate complex symmetric", *pair), 4, r"\(2,1\) disagrees with \(1,2\)"),
            (market(SYMMETRIC, "2 2 2", "2 1 1", "1 2 1.000001"), 4, "disagrees"),
            (market(SYMMETRIC, "3 3 3", "2 1 1", "1 2 1", "1 3 1"), 4, r"\(3,1\) disagrees"),
        )

    def test_sizes(self):
        self.assert_matrices_refused(
            (market(SYMMETRIC, "% nothing more"), 2, "size line"),
            (market(SYMMETRIC, "2 2"), 2, "size line"),
            (market(SYMMETRIC, "2 2 -1"), 2, "entries -1 is out of range"),
            (market(SYMMETRIC, f"5 5 {10**30}", "1 1 1"), 2, "out of range"),
            (market(SYMMETRIC, "2 3 1", "1 1 1"), 2, "not square: 2 x 3"),
            (market(SYMMETRIC, "2 2 3", "1 1 1", "2 2 1"), 4, "too few entries.* 2 of 3"),
            (market(SYMMETRIC, "2 2 1", "1 1 1", "% x", "2 2 1"), 5, "too many entries"),
            (market("array real symmetric", "2 2", 3, 1, 1, 5), 6, "too many entries"),
        )

    def test_entries(self):
        causes = {
            "3 1 1": "row index 3 is out of range",
            "2 0 1": "column index 0 is out of range",
            "-1 1 1": "row index -1 is out of range",
            f"{2**64 + 1} 1 1": "out of range",
            "2.5 1 1": "'2.5' is not a whole number",
            "2 1 nan": "NaN",
            "2 1 -inf": "infinite",
            "2 1 1e999": "infinite",
            "2 1 1,5": "'1,5' is not a number",
            "2 1 1.#IND": "'1.#IND' is not a number",
            "2 1 \x1b[2J": r"'\?\[2J' is not a number",
            "2 1": "found 2 words",
            "2 1.5": "found 2 words",
            "2 1 1 0": "found 4 words",
            "2 1 1\x005": "null byte",
        }
        self.assert_matrices_refused(
            *((market(SYMMETRIC, "2 2 2", "1 1 1", line), 4, why) for line, why in causes.items())
        )

    def test_lines_that_contradict_each_other(self):
        self.assert_matrices_refused(
            (market(SYMMETRIC, "2 2 2", "2 1 1", "1 2 2"), 4, "one triangle.* has both"),
            (market(SYMMETRIC, "2 2 2", "0 0 1", "2 2 1"), 3, "cannot count from 0.* line 4"),
        )
        skew = self.write("a", market("coordinate real skew-symmetric", "2 2 1", "2 2 1"))
        self.assert_refused(["--info", skew], "a:3", "zeros on its diagonal")

    def test_right_sides(self):
        self.assert_right_sides_refused(
            (array([[1, 2, 3]]), 2, "3 rows, but the matrix has 4"),
            (array([[1, 2, float("nan"), 4]]), 5, "NaN"),
            (market("array real general", "4 1", "1 2", "3 4"), 3, "one value"),
            (market("array real general", "4 0"), 2, "no columns"),
            (market(GENERAL, f"4 {10**9} 1", "1 1 1"), 2, "empty"),
        )
