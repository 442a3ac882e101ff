"""The solution file, the report and the JSON object."""

import math
import os

from command import (
    LOAD,
    ODD_NAME,
    ODD_NAME_SHOWN,
    SADDLE,
    SaddleTest,
    array,
    coordinate,
    parse_array,
)


class SolutionFile(SaddleTest):
    def test_reads_back_to_the_same_bits(self):
        b = [[0.1 + 0.2, 1 / 3, -math.pi * 1e100, math.e * 1e-100, 1 + 2**-52]]
        identity = [[int(i == j) for j in range(5)] for i in range(5)]
        self.assert_solves(identity, b, coordinate(identity))
        self.assertEqual(parse_array(self.read("x.mtx")), b)

    def test_standard_output_moves_the_report(self):
        done = self.run_command(*self.system, "-o", "-")
        self.assert_holds_solution(done.stdout)
        self.assertIn("Inertia", done.stderr)


class Report(SaddleTest):
    def test_lines(self):
        done = self.run_command(*self.system, "--device=cpu")
        labels = [line.split()[0] for line in done.stdout.splitlines()]
        wanted = "Matrix Size Analyze Factor Solve Inertia Fill GPU Memory Condition Error"
        self.assertEqual(labels, wanted.split())
        self.assertIn("4 unknowns, 7 entries", done.stdout)
        self.assertIn("3 positive, 1 negative, 0 zero", done.stdout)
        self.assertNotRegex(done.stdout, r"\bnan\b")
        self.assertEqual(done.stderr, "")

    def test_owns_up_to_a_made_right_side(self):
        self.assertIn("pseudo-random", self.run_command("a.mtx").stdout)
        self.assertIn("pseudo-random", self.run_command("a.mtx", "--json").stderr)

    def test_analysis_alone(self):
        report = self.run_command("--example=poisson2d:0.03", "--analyze-only").stdout
        self.assertIn("1,089 unknowns", report)
        self.assertIn("Predicted", report)
        self.assertNotIn("Inertia", report)


class Info(SaddleTest):
    WIDE = [[1.5, 0, -2], [0, 4, 0]]

    def test_json(self):
        wide = self.write("wide", coordinate(self.WIDE, "real general", lambda i, j: True))
        facts = {"rows": 2, "columns": 3, "entries": 3, "symmetric": False, "sum": 3.5}
        wanted = {"status": "ok", "message": "", **facts, "sum_imaginary": 0}
        self.assertEqual(self.run_json("--info", wide), wanted)

    def test_report_on_standard_input(self):
        lines = self.run_command("--info", "-", input=coordinate(SADDLE)).stdout.splitlines()
        wanted = ["standard input", "4 rows, 4 columns, 7 entries", "yes", "13"]
        self.assertEqual([line.split(None, 1)[1] for line in lines], wanted)


class RightSide(SaddleTest):
    def test_from_standard_input(self):
        done = self.run_command("a.mtx", "-", "-o", "-", input=array(LOAD))
        self.assert_holds_solution(done.stdout)

    def test_from_the_matrix_file_unless_one_is_named(self):
        load = "".join(f"{i + 1} {value}\n" for i, value in enumerate(LOAD[0]))
        self.write("both", coordinate(SADDLE).replace("4 4 7", "4 4 7 1 0") + load)  # as Lis does
        said = self.run_json("both", "-o", "x")
        self.assertIn("the matrix's file", said["message"])
        self.assertNotIn("solution_error", said)
        self.assert_holds_solution(self.read("x"))
        other = [[0.0, 1.0, 0.0, 0.0]]
        self.run_command("both", self.write("b", array(other)), "-o", "x")
        self.assert_solution(SADDLE, other, parse_array(self.read("x")))


class OddText(SaddleTest):
    def test_in_a_message(self):
        for words in [ODD_NAME], ["--device", ODD_NAME], ["--example", ODD_NAME]:
            (line,) = self.run_command(*words, status=2).stderr.splitlines()
            self.assertIn(ODD_NAME_SHOWN, line)

    def test_in_the_report(self):
        self.write(os.fsdecode(ODD_NAME), coordinate(SADDLE))
        for words in [], ["--info"]:
            report = self.run_command(ODD_NAME, *words).stdout
            self.assertEqual(report.splitlines()[0], f"Matrix     {ODD_NAME_SHOWN}")

    def test_json_has_no_raw_control_character(self):
        printed = self.run_command("--json", ODD_NAME, status=2).stdout
        self.assertEqual([c for c in printed if not c.isprintable() and c != "\n"], [])
        message = self.run_json(ODD_NAME, status=2)["message"]
        self.assertIn(ODD_NAME.decode(errors="replace"), message)


class Json(SaddleTest):
    def test_statistics(self):
        said = self.run_json(*self.system, "--device=cpu")
        exact = {"status": "ok", "message": "", "n": 4, "entries": 7, "gpu_fronts": 0}
        exact.update(positive=3, negative=1, zero=0, determinant_sign=-1)
        self.assertEqual({key: said[key] for key in exact}, exact)
        self.assertAlmostEqual(said["log_abs_determinant"], math.log(209))
        self.assertLessEqual(said["backward_error"], 1e-14)
        self.assertNotIn("solution_error", said)

    def test_error_in_a_known_solution(self):
        for content in coordinate(SADDLE), array(SADDLE):
            self.assertLess(self.run_json(self.write("a.mtx", content))["solution_error"], 1e-13)

    def test_only_what_the_run_produced(self):
        said = self.run_json(*self.system, "--analyze-only")
        self.assertGreater(said["predicted_flops"], 0)
        self.assertNotIn("flops", said)
        said = self.run_json(*self.system, "--refine=0")
        self.assertEqual(said["iterations"], 0)
        self.assertNotIn("backward_error", said)

    def test_any_file_name(self):
        text = 'a "b" \\ \t\n\x01 é € \U0001d465 '
        broken = b"\xff\xc0\x80\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82"
        said = self.run_json(text.encode() + broken, status=2)
        self.assertEqual(said["message"].split(": ")[0], text + "\ufffd" * len(broken))
