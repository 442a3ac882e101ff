"""--save and --load."""

from command import LOAD, SADDLE, SaddleTest, coordinate, parse_array
from test_complex import HERMITIAN, sparse

from test_unsymmetric import GENERAL, transposed, whole


class Saved(SaddleTest):
    def test_loaded_factors_give_the_same_x(self):
        for a, content in (SADDLE, coordinate(SADDLE)), (GENERAL, whole(GENERAL)):
            first = self.run_command(self.write("a", content), "b.mtx", "--save=f", "-o", "-")
            (self.folder / "a").unlink()
            second = self.run_command("--load", "f", "b.mtx", "-o", "-")
            self.assertEqual(second.stdout, first.stdout)
            self.assertRegex(second.stderr, r"Matrix +f\nSize +4 unknowns.*\nLoad .*\nSolve ")
            other = self.run_command("--load=f", "b.mtx", "--transpose", "-o", "-")
            self.assert_solution(transposed(a), LOAD, parse_array(other.stdout))

    def test_b_is_made_and_the_page_drawn_from_the_saved_matrix(self):
        upper = sparse(HERMITIAN, "hermitian", lambda i, j: i <= j)
        for content in coordinate(SADDLE), whole(GENERAL), upper, sparse(HERMITIAN, "general"):
            self.run_command(self.write("a", content), "--save=f")
            said = self.run_json("--load=f", "--report=run.html", "--trace=run.json")
            self.assertLess(said["solution_error"], 1e-13)
            self.assertIn("After ordering", self.read("run.html"))

    def test_singular_factors_stay_so(self):
        self.run_command(self.write("a", whole([[1, 2], [3, 6]])), "--save=f")
        said = self.run_json("--load=f")
        self.assertEqual((said["status"], said["zero"]), ("singular", 1))

    def test_files_that_are_not_whole_factors(self):
        self.run_command("a.mtx", "--save=f")
        self.write("short", (self.folder / "f").read_bytes()[:-9])
        for name in "short", "a.mtx", "missing":
            self.assertIn(name, self.run_json("--load", name, status=2)["message"])

    def test_usage(self):
        for words in (
            ["a.mtx", "--save=a.mtx"],
            ["a.mtx", "--save=-"],
            ["a.mtx", "--save=f", "--analyze-only"],
            ["--load=f", "--example=poisson2d"],
            ["--load=f", "b.mtx", "b.mtx"],
            ["a.mtx", "--batch=2"],
        ):
            self.assertEqual(self.run_json(*words, status=2)["status"], "bad_call")

    def test_a_batch_in_the_environment_changes_nothing(self):
        self.assert_holds_solution(
            self.run_command(*self.system, "-o", "-", options="batch=9").stdout
        )
