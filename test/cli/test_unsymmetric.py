"""A matrix that is not symmetric gets an LU, and nobody has to say so."""

import math

from command import LOAD, SADDLE, CommandTest, array, coordinate, market, parse_array

# Its determinant is -30, and its diagonal has zeros.
GENERAL = [[0, 2, 0, 1], [3, 0, 0, 0], [1, 0, 4, -1], [0, 0, 2, 0.75]]
SKEW = [[0, -1, 0, -2], [1, 0, -3, 0], [0, 3, 0, -4], [2, 0, 4, 0]]


def whole(a):
    return coordinate(a, "real general", lambda i, j: True)


def transposed(a):
    return list(zip(*a))


class Unsymmetric(CommandTest):
    def test_general_file(self):
        for content in whole(GENERAL), array(transposed(GENERAL)):
            said = self.assert_solves(GENERAL, LOAD, content)
            self.assertEqual((said["message"], said["zero"], said["determinant_sign"]), ("", 0, -1))
            self.assertAlmostEqual(said["log_abs_determinant"], math.log(30))
            self.assertNotIn("negative", said)

    def test_symmetric_values_keep_their_inertia(self):
        self.assertEqual(self.assert_solves(SADDLE, LOAD, whole(SADDLE))["negative"], 1)

    def test_skew_symmetric_file(self):
        for keep in (lambda i, j: i > j), (lambda i, j: i < j):
            self.assert_solves(SKEW, LOAD, coordinate(SKEW, "real skew-symmetric", keep))
        self.assert_solves(SKEW, LOAD, market("array real skew-symmetric", "4 4", 1, 0, 2, 3, 0, 4))

    def test_pattern_file(self):
        pattern = market("coordinate pattern general", "3 3 4", "1 2", "2 3", "3 1", "3 3")
        self.assert_solves([[0, 1, 0], [0, 0, 1], [1, 0, 1]], [[1, 2, 3]], pattern)

    def test_triangular_matrix_gets_a_warning(self):
        lower = [[2, 0, 0], [-1, 2, 0], [0, -1, 2]]
        for a, empty in (lower, "upper"), (transposed(lower), "lower"):
            said = self.assert_solves(a, [[1, 0, 1]], whole(a))
            self.assertRegex(said["message"], f"{empty} triangle is empty.*declare.* symmetric")

    def test_transpose(self):
        files = self.write("a", whole(GENERAL)), self.write("b", array(LOAD))
        self.run_command(*files, "--transpose", "-o", "x.mtx")
        self.assert_solution(transposed(GENERAL), LOAD, parse_array(self.read("x.mtx")))
        self.assertLess(self.run_json("a", "--transpose")["solution_error"], 1e-14)

    def test_null_space_of_either_side(self):
        self.write("a", whole([[1, 2], [3, 6]]))
        for words, ratio in ([], -2), (["--transpose"], -3):
            said = self.run_json("a", "--null-space=v.mtx", *words)
            self.assertEqual((said["status"], said["zero"]), ("singular", 1))
            [[first, second]] = parse_array(self.read("v.mtx"))
            self.assertAlmostEqual(first / second, ratio)

    def test_schur_complement(self):
        files = self.write("a", whole([[2, 4, 0], [1, 3, 5], [6, 0, 1]])), self.write("s", "2 3")
        self.run_command(files[0], "--schur=s.mtx", "--schur-unknowns", files[1])
        self.assertEqual(parse_array(self.read("s.mtx")), [[1, -12], [5, 1]])

    def test_report_and_page_have_no_inertia(self):
        report = self.run_command(self.write("a", whole(GENERAL)), "--report=run.html").stdout
        self.assertRegex(report, r"Nullity +0")
        self.assertNotIn("Inertia", report)
        self.assertIn("<th>Nullity</th>", self.read("run.html"))
        self.assertNotIn("eigenvalues</th>", self.read("run.html"))
