"""Every accepted form gives the right solution; every refusal names file, line and cause."""

import gzip

from command import SADDLE, CommandTest, array, coordinate, market, parse_array

B = [[1.0, -2.0, 0.5, 3.0]]
SYMMETRIC = "coordinate real symmetric"


class AcceptedMatrices(CommandTest):
    def test_either_triangle(self):
        self.assert_solves(SADDLE, B, coordinate(SADDLE))
        self.assert_solves(SADDLE, B, coordinate(SADDLE, keep=lambda i, j: i <= j))

    def test_general(self):
        self.assert_solves(SADDLE, B, coordinate(SADDLE, "real general", lambda i, j: True))

    def test_integer(self):
        self.assert_solves(SADDLE, B, coordinate(SADDLE, "integer symmetric"))

    def test_pattern_has_ones(self):
        pattern = market("coordinate pattern symmetric", "2 2 2", "1 1", "2 1")
        self.assert_solves([[1, 1], [1, 0]], [[3.0, 7.0]], pattern)

    def test_arrays(self):
        self.assert_solves(SADDLE, B, array(SADDLE))
        lower = [SADDLE[i][j] for j in range(4) for i in range(j, 4)]
        self.assert_solves(SADDLE, B, market("array real symmetric", "4 4", *lower))

    def test_duplicates_are_summed(self):
        twice = market(SYMMETRIC, "2 2 4", "1 1 1", "2 2 5", "1 1 2", "2 1 1")
        self.assert_solves([[3, 1], [1, 5]], [[1.0, 2.0]], twice)

    def test_loose_layout(self):
        loose = (
            "%%matrixmarket MATRIX Coordinate Real Symmetric \r\n% a comment\r\n\r\n"
            "  2\t2   3\r\n1 1 +3.\r\n% another\r\n2 1 .1E+1\r\n\r\n2 2 5"
        )
        self.assert_solves([[3, 1], [1, 5]], [[1.0, 2.0]], loose)

    def test_gzip_is_known_by_content(self):
        packed = [gzip.compress(text.encode()) for text in (coordinate(SADDLE), array(B))]
        self.assert_solves(SADDLE, B, *packed)

    def test_lines_across_many_buffers(self):
        count = 400_000
        plain = market(SYMMETRIC, f"1 1 {count}", *(f"1 1 {k}" for k in range(count)))
        for content in plain, gzip.compress(plain.encode(), 1):
            self.assert_solves([[sum(range(count))]], [[1.0]], content)


class AcceptedRightSides(CommandTest):
    def test_many_columns(self):
        b = [[float(i * k - 2) for i in range(4)] for k in range(7)]
        self.assert_solves(SADDLE, b, coordinate(SADDLE))

    def test_coordinate(self):
        sparse = market("coordinate real general", "4 3 3", "2 1 5", "4 3 1", "2 1 1")
        b = [[0, 6, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]]
        self.assert_solves(SADDLE, b, coordinate(SADDLE), sparse)

    def test_symmetric_is_mirrored(self):
        a, b = [[3, 1], [1, 5]], [[1, 2], [2, 3]]
        self.assert_solves(a, b, coordinate(a), market("array real symmetric", "2 2", 1, 2, 3))
        self.assert_solves(a, b, coordinate(a), coordinate(b))

    def test_one_by_one(self):
        files = coordinate([[4]]), market("array real symmetric", "1 1", 2)
        done = self.run_command(self.write("a", files[0]), self.write("b", files[1]), "-o", "-")
        self.assertEqual(parse_array(done.stdout), [[0.5]])


class Refused(CommandTest):
    def assert_refused(self, files, place, cause):
        said = self.run_json(*files, status=2)
        self.assertEqual(said["status"], "bad_input")
        self.assertRegex(said["message"], f"^{place}: .*{cause}")

    def assert_all_refused(self, *cases):
        for content, line, cause in cases:
            with self.subTest(cause):
                self.assert_refused([self.write("a.mtx", content)], f"a.mtx:{line}", cause)

    def test_banners(self):
        self.assert_all_refused(
            ("", 1, "empty"),
            ("1 1 1\n1 1 1\n", 1, "banner"),
            (market("coordinate complex symmetric", "1 1 1", "1 1 1 0"), 1, "'complex'"),
            (market("coordinate real hermitian", "1 1 1", "1 1 1"), 1, "'hermitian'"),
            (market("coordinate real skew-symmetric", "2 2 1", "2 1 1"), 1, "'skew-symmetric'"),
            (market("banded real general", "1 1", "1"), 1, "'banded'"),
            (market("array pattern general", "1 1"), 1, "pattern"),
        )

    def test_sizes(self):
        self.assert_all_refused(
            (market(SYMMETRIC, "% nothing more"), 2, "size line"),
            (market(SYMMETRIC, "2 2"), 2, "size line"),
            (market(SYMMETRIC, "0 0 0"), 2, "rows 0 is out of range"),
            (market(SYMMETRIC, "2 2 -1"), 2, "entries -1 is out of range"),
            (market(SYMMETRIC, "2 3 1", "1 1 1"), 2, "not square: 2 x 3"),
            (market("coordinate real general", "3 2 1", "1 1 1"), 2, "not square: 3 x 2"),
            (market(SYMMETRIC, "2 2 3", "1 1 1", "2 2 1"), 4, "too few entries.* 2 of 3"),
            (market(SYMMETRIC, "2 2 1", "1 1 1", "2 2 1"), 4, "too many entries"),
        )

    def test_claims_cost_no_memory(self):
        self.assert_all_refused(
            (market(SYMMETRIC, f"5 5 {10**12}", "1 1 1"), 3, "too few entries"),
            (market(SYMMETRIC, f"5 5 {10**30}", "1 1 1"), 2, "out of range"),
            (market(SYMMETRIC, f"{2 * 10**9} {2 * 10**9} 1", "1 1 1"), 2, "rows empty"),
            (market("array real general", f"{2 * 10**9} {2 * 10**9}", "1"), 3, "too few entries"),
            (market(SYMMETRIC, "1 1 1", "1" * 2**21), 3, "the line has"),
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
            "2 1 \x1b[2J": r"'\?\[2J' is not a number",
            "2 1": "found 2 words",
            "2 1 1 0": "found 4 words",
            "2 1 1\x005": "null byte",
        }
        self.assert_all_refused(
            *((market(SYMMETRIC, "2 2 2", "1 1 1", line), 4, why) for line, why in causes.items())
        )

    def test_both_triangles_under_symmetric(self):
        both = market(SYMMETRIC, "2 2 2", "2 1 1", "1 2 1")
        self.assert_all_refused((both, 4, "line 3 is below the diagonal and line 4 above"))

    def test_damaged_gzip(self):
        packed = gzip.compress(coordinate(SADDLE).encode())
        bad_checksum = packed[:-8] + bytes([packed[-8] ^ 1]) + packed[-7:]
        self.assert_all_refused(
            (packed[:-20], r"\d+", "truncated"),
            (packed[:-4], r"\d+", "truncated"),
            (bad_checksum, r"\d+", "corrupt"),
        )

    def test_unsymmetric_values(self):
        self.assert_refused([self.write("a.mtx", array([[2, 1], [3, 2]]))], "a.mtx", "symmetric")

    def test_right_sides(self):
        matrix = self.write("a.mtx", coordinate(SADDLE))
        for content, line, cause in (
            (array([[1, 2, 3]]), 2, "3 rows, but the matrix has 4"),
            (array([[1, 2, float("nan"), 4]]), 5, "NaN"),
            (market("array real general", "4 1", "1 2", "3 4"), 3, "one value"),
            (market("coordinate real general", f"4 {10**9} 1", "1 1 1"), 2, "empty"),
        ):
            with self.subTest(cause):
                self.assert_refused([matrix, self.write("b.mtx", content)], f"b.mtx:{line}", cause)

    def test_no_file(self):
        matrix = self.write("a.mtx", coordinate(SADDLE))
        self.assert_refused(["absent.mtx"], "absent.mtx", "No such file")
        self.assert_refused([matrix, "absent.mtx"], "absent.mtx", "No such file")
        self.assert_refused(["."], r"\.", "directory")
