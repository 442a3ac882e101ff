"""The status and the exit status of systems that have no ordinary solution."""

from command import CommandTest, array, coordinate, parse_array

FREE_CHAIN = [[1, -1, 0], [-1, 2, -1], [0, -1, 1]]  # constants are its null space


class Verdicts(CommandTest):
    def test_singular_but_consistent(self):
        said = self.assert_solves(FREE_CHAIN, [[1.0, 2.0, -3.0]], coordinate(FREE_CHAIN))
        self.assertEqual((said["status"], said["zero"]), ("singular", 1))
        self.assertIsNone(said["log_abs_determinant"])
        self.assertIn("warning", self.run_command("a.mtx", "b.mtx").stderr)

    def test_inconsistent_leaves_the_output_alone(self):
        files = self.write("a", coordinate(FREE_CHAIN)), self.write("b", array([[1, 1, 1]]))
        said = self.run_json(*files, "-o", self.write("x.mtx", "old"), status=1)
        self.assertEqual(said["status"], "inaccurate")
        self.assertEqual(self.read("x.mtx"), "old")

    def test_null_space_is_written_even_without_a_solution(self):
        a = [[0.1, -0.1, 0, 0], [-0.1, 0.3, -0.2, 0], [0, -0.2, 0.2, 0], [0, 0, 0, 5]]
        files = self.write("a", coordinate(a)), self.write("b", array([[1, 1, 1, 1]]))
        done = self.run_command(*files, "--null-space", "v.mtx", status=1)
        self.assertIn("3 unknowns: 1-3", done.stderr)
        self.assertIn("no solution", done.stderr)
        (vector,) = parse_array(self.read("v.mtx"))
        for found, wanted in zip(vector, [3**-0.5] * 3 + [0]):
            self.assertAlmostEqual(abs(found), wanted, 14)

    def test_regular_matrix_has_an_empty_null_space(self):
        self.run_command(self.write("a", coordinate([[2, 1], [1, 2]])), "--null-space=v.mtx")
        self.assertEqual(self.read("v.mtx").splitlines()[-1], "2 0")

    def test_ill_conditioned_matrix_solves_with_a_warning(self):
        near = 1 - 2e-13  # the eigenvalues are 1 ± near
        said = self.run_json(self.write("a", coordinate([[1, near], [near, 1]])))
        self.assertEqual((said["status"], said["zero"]), ("ok", 0))
        self.assertAlmostEqual(said["condition_estimate"] / 1e13, 1, delta=0.01)
        self.assertIn("only 2 of the 16 digits", said["message"])

    def test_bad_scaling_alone_gets_no_warning(self):
        said = self.run_json(self.write("a", coordinate([[1e20, 1], [1, 1]])))
        self.assertEqual(said["message"], "")

    def test_not_definite_counts_as_the_file_does(self):
        matrix = self.write("a.mtx", coordinate([[1, 0, 0], [0, 1, 0], [0, 0, -1]]))
        said = self.run_json(matrix, "--definite=yes", status=1)
        self.assertEqual((said["status"], said["failed_unknown"]), ("not_definite", 3))
        self.assertIn("3", said["message"])

    def test_absent_gpu(self):
        matrix = self.write("a.mtx", coordinate([[1]]))
        said = self.run_json(matrix, "--device=gpu", "--gpu-device=99", status=3)
        self.assertEqual(said["status"], "gpu_failed")
