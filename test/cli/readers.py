"""What the tests of the readers share: reading a file back, and checking a refusal."""

from command import SADDLE, CommandTest, coordinate, parse_array

B = [[1.0, -2.0, 0.5, 3.0]]
SYMMETRIC = "coordinate real symmetric"
GENERAL = "coordinate real general"


def identity(n):
    return coordinate([[int(i == j) for j in range(n)] for i in range(n)])


class ReadingTest(CommandTest):
    def assert_matrix(self, content, a=SADDLE, remark=""):
        """The file holds `a`, as its inverse shows, and is read with this remark or with none."""
        unit = [[float(i == j) for j in range(len(a))] for i in range(len(a))]
        self.assert_remark(self.assert_solves(a, unit, content), remark)

    def assert_right_side(self, content, b=B, remark=""):
        """The file holds exactly `b`, as solving with the identity shows."""
        files = self.write("a.mtx", identity(len(b[0]))), self.write("b.txt", content)
        self.assert_remark(self.run_json(*files, "-o", "x.mtx"), remark)
        self.assertEqual(parse_array(self.read("x.mtx")), b)

    def assert_own_right_side(self, content, b=B, a=SADDLE):
        self.run_command(self.write("a", content), "-o", "x.mtx")
        self.assert_solution(a, b, parse_array(self.read("x.mtx")))

    def assert_remark(self, said, remark):
        self.assertRegex(said["message"], remark or "^$")

    def assert_facts(self, content, **wanted):
        said = self.run_json("--info", self.write("a", content))
        self.assertEqual({name: said[name] for name in wanted}, wanted)

    def assert_refused(self, files, place, cause, **settings):
        said = self.run_json(*files, status=2, **settings)
        self.assertEqual(said["status"], "bad_input")
        self.assertRegex(said["message"], f"^{place}: .*{cause}")

    def assert_matrices_refused(self, *cases):
        """Each case is a file's content, the line to be blamed and the cause."""
        for content, line, cause in cases:
            with self.subTest(cause):
                self.assert_refused([self.write("a.mtx", content)], f"a.mtx:{line}", cause)

    def assert_right_sides_refused(self, *cases):
        """The same for right-hand sides of four rows."""
        matrix = self.write("a.mtx", coordinate(SADDLE))
        for content, line, cause in cases:
            with self.subTest(cause):
                self.assert_refused([matrix, self.write("b.txt", content)], f"b.txt:{line}", cause)
