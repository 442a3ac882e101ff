"""The status and the exit status of systems that have no ordinary solution."""

from command import CommandTest, array, coordinate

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

    def test_not_definite_counts_as_the_file_does(self):
        matrix = self.write("a.mtx", coordinate([[1, 0, 0], [0, 1, 0], [0, 0, -1]]))
        said = self.run_json(matrix, "--definite=yes", status=1)
        self.assertEqual((said["status"], said["failed_unknown"]), ("not_definite", 3))
        self.assertIn("3", said["message"])

    def test_absent_gpu(self):
        matrix = self.write("a.mtx", coordinate([[1]]))
        said = self.run_json(matrix, "--device=gpu", "--gpu-device=99", status=3)
        self.assertEqual(said["status"], "gpu_failed")
