"""--trace. SimulatedGpu needs the command that is linked to the simulator."""

import json
import os
import resource

from command import SADDLE, CommandTest, coordinate, market, refuse_constant


class TraceTest(CommandTest):
    def trace(self, *words, **settings):
        """The run's statistics, and its spans by the name of their thread."""
        said = self.run_json(*words, "--trace", "trace.json", **settings)
        events = json.loads(self.read("trace.json"), parse_constant=refuse_constant)["traceEvents"]
        names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        self.assertEqual(names, {1: "host", 2: "GPU"})
        threads = {"host": [], "GPU": []}
        for event in events:
            if event["ph"] != "M":
                self.assertEqual(event["ph"], "X")
                threads[names[event["tid"]]].append(event)
        for spans in threads.values():
            self.assert_nested(spans)
        return said, threads

    def assert_nested(self, spans):
        nanoseconds = [(round(1e3 * span["ts"]), round(1e3 * span["dur"])) for span in spans]
        open_ends = []
        for start, length in sorted(nanoseconds, key=lambda span: (span[0], -span[1])):
            self.assertGreaterEqual(min(start, length), 0)
            open_ends = [end for end in open_ends if end > start]
            self.assertLessEqual(start + length, min(open_ends, default=start + length))
            open_ends.append(start + length)


def phases(spans):
    names = [span["name"] for span in sorted(spans, key=lambda span: span["ts"])]
    return list(dict.fromkeys(name for name in names if name in ("analyze", "factor", "solve")))


class Host(TraceTest):
    def setUp(self):
        super().setUp()
        self.system = self.write("a.mtx", coordinate(SADDLE)), "--device=cpu"

    def test_phases_in_microseconds(self):
        said, threads = self.trace("--example=poisson2d:0.1", "--device=cpu")
        self.assertEqual(phases(threads["host"]), ["analyze", "factor", "solve"])
        self.assertEqual(threads["GPU"], [])
        self.assertEqual([span for span in threads["host"] if "args" in span], [])
        analysis = next(span for span in threads["host"] if span["name"] == "analyze")
        self.assertAlmostEqual(analysis["dur"] / 1e6 / said["analyze_seconds"], 1, delta=0.5)

    def test_analysis_alone_and_whatever_the_option_says(self):
        threads = self.trace(*self.system, "--analyze-only", "--timeline=no")[1]
        self.assertEqual(phases(threads["host"]), ["analyze"])

    def test_failed_factorization(self):
        said, threads = self.trace(*self.system, "--definite=yes", status=1)
        self.assertEqual(said["status"], "not_definite")
        self.assertEqual(phases(threads["host"]), ["analyze", "factor"])

    def test_failed_analysis(self):
        overflowing = market("coordinate real symmetric", "1 1 2", "1 1 1e308", "1 1 1e308")
        said, threads = self.trace(self.write("a.mtx", overflowing), "--device=cpu", status=2)
        self.assertEqual(said["status"], "bad_input")
        self.assertNotIn("solve", phases(threads["host"]))

    def test_none_before_the_analysis(self):
        self.run_command("absent.mtx", "--trace=trace.json", status=2)
        self.assertEqual(os.listdir(self.folder), ["a.mtx"])

    def test_lost_trace_leaves_the_solution(self):
        said = self.run_json(*self.system, "--trace=/dev/full", "-o", "x.mtx", status=3)
        self.assertEqual(said["status"], "io_failed")
        self.assertRegex(said["message"], "^/dev/full: .*No space")
        self.assertTrue((self.folder / "x.mtx").exists())

    def test_lost_trace_hides_no_earlier_failure(self):
        words = *self.system, "--definite=yes", "--trace=/dev/full"
        self.assertEqual(self.run_json(*words, status=1)["status"], "not_definite")
        self.assertIn("/dev/full: cannot write", self.run_command(*words, status=1).stderr)

    def test_full_disk(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (60, 60))

        words = *self.system, "--trace", self.write("t.json", "old")
        done = self.run_command(*words, status=3, preexec_fn=limit_file_size)
        self.assertIn("t.json: cannot write", done.stderr)
        self.assertEqual(self.read("t.json"), "old")
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.mtx", "t.json"])


class SimulatedGpu(TraceTest):
    def test_waves_add_up_to_the_statistics(self):
        said, threads = self.trace("--example=poisson3d:0.1", "--device=gpu")
        self.assertEqual(phases(threads["host"]), ["analyze", "factor", "solve"])
        self.assertIn("eliminate", [span["name"] for span in threads["GPU"]])
        waves = {s["args"]["wave"]: s["args"] for s in threads["GPU"] if s["name"] == "eliminate"}
        self.assertEqual(sorted(waves), list(range(len(waves))))
        self.assertEqual(sum(wave["fronts"] for wave in waves.values()), said["gpu_fronts"])
        self.assertEqual(sum(wave["flops"] for wave in waves.values()), said["gpu_flops"])
