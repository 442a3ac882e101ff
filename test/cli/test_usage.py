"""The command line itself."""

import re

from command import SADDLE, CommandTest, coordinate


class Usage(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("a.mtx", coordinate(SADDLE))

    def test_version(self):
        self.assertRegex(self.run_command("--version").stdout, r"^mfsolve \d+\.\d+\.\d+\n$")

    def test_help_gives_each_option_with_a_default_that_works(self):
        text = self.run_command("--help").stdout
        defaults = re.findall(r"^  (--[a-z-]+=[^|\s]+)", text, re.MULTILINE)
        self.assertIn("--device=auto", defaults)
        self.assertIn("--pivot-threshold=auto", defaults)
        self.assertEqual(self.run_json("a.mtx", *defaults)["negative"], 1)

    def test_spellings_reach_the_solver(self):
        for words in ["--definite=yes"], ["--definite", "yes"]:
            self.assertEqual(self.run_json("a.mtx", *words, status=1)["status"], "not_definite")
        for name in "--pivot-threshold", "--pivot_threshold":
            self.run_command(name, "0.1", "a.mtx")
            self.assertIn("0.7", self.run_command(f"{name}=0.7", "a.mtx", status=2).stderr)

    def test_command_line_overrides_the_environment(self):
        self.run_command("a.mtx", options="definite=yes", status=1)
        self.run_command("a.mtx", "--definite=no", options="definite=yes")

    def test_double_dash_ends_the_options(self):
        self.write("--json", coordinate(SADDLE))
        self.assertRegex(self.run_command("--", "--json").stdout, "^Matrix +--json\n")

    def test_mistakes(self):
        for line, cause in {
            "": "name a matrix",
            "a.mtx --colour=red": "unknown option '--colour'",
            "a.mtx --thread=1": "unknown option '--thread'",
            "a.mtx -x": "unknown option '-x'",
            "a.mtx -o": "-o needs a value",
            "a.mtx --threads": "--threads needs a value",
            "a.mtx --threads=": "--threads needs a value",
            "a.mtx --analyze-only=yes": "takes no value",
            "a.mtx --device=abacus": "abacus",
            "a.mtx b c d": "too many: 'c'",
            "--example poisson2d a b": "too many: 'b'",
            "a.mtx --analyze-only -o x": "no solution",
            "a.mtx --trace": "--trace needs a value",
            "a.mtx --trace -": "--trace needs a file",
            "a.mtx --report -": "--report needs a file",
            "--info a.mtx --report r.html": "does not go with --report",
            "- -": "cannot both be standard input",
            "--info a.mtx b": "does not go with a right-hand side",
            "--info a.mtx -o x": "does not go with -o",
            "--info --example poisson2d": "does not go with --example",
        }.items():
            with self.subTest(line):
                done = self.run_command(*line.split(), status=2)
                self.assertEqual(done.stdout, "")
                self.assertIn(cause, done.stderr)
                self.assertIn(cause, self.run_json(*line.split(), status=2)["message"])

    def test_mistyped_option_gets_the_nearest(self):
        for typed, meant in {
            "--devcie=cpu": "--device",
            "--Device": "--device",
            "-device": "--device",
            "--thread=1": "--threads",
            "--gpu_treshold": "--gpu-threshold",
            "--gpudevice": "--gpu-device",
            "--tol": "--tolerance",
            "--analyse-only": "--analyze-only",
            "--analyze": "--analyze-only",
            "--nullspace": "--null-space",
            "--jsno": "--json",
            "--output": "-o",
            "-h": "--help",
        }.items():
            with self.subTest(typed):
                wanted = f"unknown option '{typed.split('=')[0]}'; did you mean {meant}?"
                self.assertEqual(self.run_json("a.mtx", typed, status=2)["message"], wanted)

    def test_mistyped_example_gets_the_nearest(self):
        for typed, meant in ("cylinder:0.1", "cylinders"), ("poison3D", "poisson3d"):
            done = self.run_command("--example", typed, status=2)
            self.assertIn(f"did you mean {meant}?", done.stderr)

    def test_no_suggestion_where_nothing_is_near(self):
        for typed in "--colour", "--verbose", "-x", "--to", "---", "--=", "--example=bridge":
            with self.subTest(typed):
                done = self.run_command(typed, status=2)
                self.assertRegex(done.stderr, "^mfsolve: unknown [^?]*$")
        self.assertNotIn("did you mean", self.run_command("--" + "device" * 999, status=2).stderr)

    def test_json_after_the_mistake(self):
        for mistake in "--colour", "--threads":
            done = self.run_command("a.mtx", mistake, "--json", status=2)
            self.assertIn('"status": "bad_call"', done.stdout)

    def test_json_does_not_share_standard_output(self):
        self.assertEqual(self.run_json("a.mtx", "-o", "-", status=2)["status"], "bad_call")
