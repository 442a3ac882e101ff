"""--method and --precision, and the plot of the residuals."""

import math

from command import SADDLE, array, coordinate, parse_array
from test_page import PageTest

N = 40
CHAIN = [[{0: 2.5, 1: -1}.get(abs(i - j), 0) for j in range(N)] for i in range(N)]
LOADS = [[math.sin(i * (c + 1)) for i in range(N)] for c in range(10)]


def curves(page):
    lines = page.by_id("history").all("polyline")
    points = [line.attributes["points"].split() for line in lines]
    return [[tuple(map(float, point.split(","))) for point in curve] for curve in points]


class Iterating(PageTest):
    def setUp(self):
        super().setUp()
        self.system = self.write("a.mtx", coordinate(CHAIN)), self.write("b.mtx", array(LOADS))

    def test_each_method_solves_and_is_plotted(self):
        for method in "cg", "gmres", "bicgstab":
            with self.subTest(method):
                said, page = self.report(*self.system, "--method", method, "-o", "x.mtx")
                self.assert_solution(CHAIN, LOADS, parse_array(self.read("x.mtx")))
                self.assertFalse({"fronts", "factor_entries", "negative"} & set(said))
                self.assertIn("accuracy", page.sections())
                drawn = curves(page)
                self.assertEqual(len(drawn), 8)
                for curve in drawn:
                    self.assertEqual([step for step, _ in curve], list(range(len(curve))))
                    self.assertLessEqual(len(curve) - 1, said["iterations"])
                    self.assertEqual(curve[0][1], 0)
                    self.assertGreater(curve[-1][1], 12)

    def test_a_direct_run_has_no_plot(self):
        self.assertNotIn("history", self.report(*self.system)[1].sections())

    def test_the_report_for_people(self):
        for more in [], ["--analyze-only"], ["--preconditioner=factor"], ["--precision=mixed"]:
            printed = self.run_command(*self.system, "--method=cg", *more).stdout
            self.assertNotIn("nan", printed)
            self.assertEqual("iteration" in printed, more != ["--analyze-only"], printed)
            self.assertEqual("Inertia" in printed, more == ["--preconditioner=factor"])

    def test_failures_exit_with_1_and_keep_their_plot(self):
        said, page = self.report(*self.system, "--method=cg", "--max-iterations=3", status=1)
        self.assertEqual((said["status"], said["iterations"]), ("inaccurate", 3))
        self.assertEqual({len(curve) for curve in curves(page)}, {4})
        saddle = self.write("saddle.mtx", coordinate(SADDLE))
        self.assertEqual(self.report(saddle, "--method=cg", status=1)[0]["status"], "not_definite")

    def test_a_null_space_needs_factors(self):
        said = self.run_json(*self.system, "--method=cg", "--null-space=n.mtx", status=2)
        self.assertIn("preconditioner=factor", said["message"])

    def test_mixed_precision(self):
        said = self.run_json(*self.system, "--precision=mixed", "-o", "x.mtx")
        self.assertEqual(said["factor_bits"], 32)
        self.assert_solution(CHAIN, LOADS, parse_array(self.read("x.mtx")))
        printed = self.run_command(*self.system, "--precision=mixed").stdout
        self.assertIn("single precision", printed)
