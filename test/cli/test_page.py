"""--report. SimulatedGpu needs the command that is linked to the simulator."""

import json
import math
import os
import random

from command import ODD_NAME, ODD_NAME_SHOWN, SADDLE, CommandTest, array, coordinate, market
from page import parse_page

SECTIONS = ["matrix", "tree", "timeline", "copies", "memory", "accuracy", "run", "statistics"]
CELLS = 128  # along a side of a large matrix's picture
LARGEST_PAGE = 400_000  # bytes


def graph(n, edges):
    """The file of a definite matrix with these entries below its diagonal, counted from 0."""
    lines = [f"{i + 1} {i + 1} {n}" for i in range(n)] + [f"{i + 1} {j + 1} -1" for i, j in edges]
    return market("coordinate real symmetric", f"{n} {n} {len(lines)}", *lines)


def positions(n, edges):
    return {(i, i) for i in range(n)} | set(edges) | {(j, i) for i, j in edges}


class PageTest(CommandTest):
    def report(self, *words, **settings):
        """The JSON and the page of a run, after the checks that every page must pass."""
        said = self.run_json(*words, "--report=run.html", **settings)
        content = (self.folder / "run.html").read_bytes()
        self.assertLess(len(content), LARGEST_PAGE)
        page = parse_page(content)
        self.assert_self_contained(page)
        self.assert_agrees(page, said)
        return said, page

    def assert_self_contained(self, page):
        self.assertEqual(page.all("script"), [])
        self.assertNotRegex(page.all("style")[0].text, r"url\(|@import")
        for element in page.all():
            self.assertNotRegex(" ".join(element.attributes), r"\b(src|href|on\w+)\b")
            self.assertNotRegex(element.attributes.get("width", ""), "nan|inf|-")

    def assert_agrees(self, page, said):
        self.assertEqual(page.by_id("status").text, said["status"])
        for name, value in page.data():
            if name in said:
                self.assertEqual(value if math.isfinite(value) else None, said[name], name)
        if "statistics" in page.sections():
            listed = set(dict(page.by_id("statistics").data()))
            self.assertEqual(listed, set(said) - {"status", "message", "solution_error"})
        if "tree" in page.sections():
            *levels, (_, total) = page.by_id("tree").rows()
            for name, key in ("level_fronts", "fronts"), ("level_flops", "predicted_flops"):
                self.assertAlmostEqual(sum(level[name] for _, level in levels) / said[key], 1)
                self.assertAlmostEqual(total[name] / said[key], 1)

    def assert_timeline_is_the_trace(self, side, thread):
        events = json.loads(self.read("trace.json"))["traceEvents"]
        spans = [event for event in events if event["ph"] == "X" and event["tid"] == thread]
        self.assertEqual({name for name, _ in side.rows()}, {span["name"] for span in spans})
        for name in {span["name"] for span in spans}:
            rows = [row for heading, row in side.rows() if heading == name]
            lengths = [span["dur"] / 1e6 for span in spans if span["name"] == name]
            self.assertEqual(sum(row["spans"] for row in rows), len(lengths))
            self.assertAlmostEqual(sum(row["span_seconds"] for row in rows), sum(lengths), 5)


class Host(PageTest):
    def report(self, *words, **settings):
        return super().report(*words, "--device=cpu", **settings)

    def test_whole_run(self):
        _, page = self.report("--example=poisson3d:0.1", "--trace=trace.json", options="refine=3")
        self.assertEqual(page.sections(), SECTIONS)
        self.assert_timeline_is_the_trace(page.by_id("timeline"), 1)
        rows = page.by_id("timeline").all("tr")
        outer = [row.children[0].text for row in rows if row.data() and not row.attributes]
        self.assertEqual(outer, ["analyze", "factor", "estimate the condition", "solve"])
        self.assertIn("not used", page.by_id("copies").text)
        self.assertEqual(set(dict(page.by_id("memory").data())), {"predicted_bytes", "host_bytes"})
        accuracy = set(dict(page.by_id("accuracy").data()))
        self.assertLessEqual({"backward_error", "solution_error", "negative"}, accuracy)
        command = page.by_id("command").text
        self.assertRegex(command, "^MFSOLVE_OPTIONS=refine=3 .*mfsolve --json --example=poisson3d")

    def test_ordering_moves_the_hub_of_a_star_to_the_end(self):
        n = 100
        star = [(i, 7) for i in range(8, n)]
        _, page = self.report(self.write("a", graph(n, star)))
        self.assertEqual(set(page.by_id("before").cells()), positions(n, star))
        after = set(page.by_id("after").cells())
        hub = max(range(n), key=lambda i: sum(row == i for row, _ in after))
        spokes = [(hub, j) for i, j in after if i == hub and j < hub]
        self.assertEqual(len(spokes), n - 8)
        self.assertEqual(after, positions(n, spokes))

    def test_large_matrix_shares_cells(self):
        n, draw = 1500, random.Random(1)
        edges = {(i, draw.randrange(i)) for i in range(1, n) for _ in range(6)}
        _, page = self.report(self.write("a", graph(n, edges)), "--analyze-only")
        cells = page.by_id("before").cells()
        wanted = {(i * CELLS // n, j * CELLS // n) for i, j in positions(n, edges)}
        self.assertEqual(set(cells), wanted)
        self.assertGreater(cells[0, 0], cells[max(cell for cell in cells if cell[0] > cell[1])])

    def test_levels_of_two_blocks_under_a_root(self):
        size = 60  # of three dense blocks: the first two touch half of the last
        edges = [(i, j) for i in range(3 * size) for j in range(i - i % size, i)]
        edges += [(i, j) for i in range(2 * size, 5 * size // 2) for j in range(2 * size)]
        _, page = self.report(self.write("a", graph(3 * size, edges)), "--ordering=natural")
        rows = page.by_id("tree").rows()
        found = [(name, row["level_fronts"], row["level_largest"]) for name, row in rows]
        self.assertEqual(found, [("0", 1, 60), ("1", 2, 90), ("All", 3, 90)])
        self.assertAlmostEqual(rows[0][1]["level_flops"] / (60**3 / 3), 1, delta=0.05)

    def test_deep_tree_shares_rows(self):
        chain = graph(50_000, [(i + 1, i) for i in range(49_999)])
        _, page = self.report(self.write("a", chain), "--ordering=natural", "--analyze-only")
        *levels, _ = page.by_id("tree").rows()
        self.assertLessEqual(len(levels), 24)
        following = 0
        for name, level in levels:  # a chain has one front a level
            first, last = (int(bound.replace(",", "")) for bound in name.split("–"))
            self.assertEqual((first, level["level_fronts"]), (following, last - first + 1))
            following = last + 1

    def test_analysis_alone(self):
        _, page = self.report(self.write("a", coordinate(SADDLE)), "--analyze-only")
        self.assertEqual(page.sections(), [name for name in SECTIONS if name != "accuracy"])
        self.assertIn("Analyzed", page.all("header")[0].text)

    def test_singular_with_and_without_a_solution(self):
        matrix = self.write("a", coordinate([[1, -1], [-1, 1]]))
        for load, status in ([1, -1], 0), ([1, 1], 1):
            said, page = self.report(matrix, self.write("b", array([load])), status=status)
            self.assertEqual(page.by_id("message").text, said["message"])
            self.assertEqual(dict(page.by_id("accuracy").data())["zero"], 1)
            self.assertEqual("not accepted" in page.by_id("accuracy").text, status == 1)

    def test_failed_factorization(self):
        said, page = self.report(self.write("a", coordinate(SADDLE)), "--definite=yes", status=1)
        self.assertEqual(page.by_id("message").text, said["message"])
        self.assertEqual(page.sections(), [name for name in SECTIONS if name != "accuracy"])

    def test_matrix_without_an_analysis(self):
        _, page = self.report(self.write("a", coordinate(SADDLE)), "absent", status=2)
        self.assertEqual(page.sections(), ["matrix", "run"])
        self.assertEqual([figure.attributes["id"] for figure in page.all("figure")], ["before"])

    def test_matrix_that_was_read_in_part_is_not_drawn(self):
        _, page = self.report(self.write("a", coordinate(SADDLE) + "nonsense\n"), status=2)
        self.assertEqual(page.sections(), ["run"])

    def test_matrix_without_entries(self):
        _, page = self.report(self.write("a", coordinate([[0, 0], [0, 0]])))
        self.assertEqual(page.by_id("before").cells(), {})

    def test_outside_text_stays_text(self):
        _, page = self.report(ODD_NAME, status=2, options="</pre><b>")
        headings = page.all("title") + page.all("h1")
        for element in [*headings, page.by_id("command"), page.by_id("message")]:
            self.assertIn(ODD_NAME_SHOWN, element.text)
            self.assertEqual(element.children, [])
        self.assertIn("</pre><b>", page.by_id("command").text)
        self.write(os.fsdecode(ODD_NAME), coordinate(SADDLE))
        self.assertEqual(self.report(ODD_NAME)[1].all("h1")[0].text, ODD_NAME_SHOWN)

    def test_none_after_a_usage_error(self):
        self.run_command("--example=bridge", "--report=run.html", status=2)
        self.assertEqual(self.names(), [])

    def test_replaces_only_a_page(self):
        files = self.write("a", coordinate(SADDLE)), self.write("b", array([[1, 2, 3, 4]]))
        self.assertIn("not a web page", self.run_command("--report", *files, status=2).stderr)
        self.assertEqual(self.read("a"), coordinate(SADDLE))
        for name, old in ("run.html", "old"), ("run", "<html>"), ("empty", ""):
            self.run_command("a", "--report", self.write(name, old))
            self.assertEqual(parse_page((self.folder / name).read_bytes()).sections(), SECTIONS)


class SimulatedGpu(PageTest):
    def gpu_flops_by_level(self, *words):
        said, page = self.report("--example=poisson3d:0.15", "--device=gpu", *words)
        *levels, (_, total) = page.by_id("tree").rows()
        self.assertEqual(total["level_gpu_flops"], said["gpu_flops"])
        self.assertEqual(sum(level["level_gpu_flops"] for _, level in levels), said["gpu_flops"])
        return [level["level_gpu_flops"] / level["level_flops"] for _, level in levels]

    def test_all_on_the_gpu(self):
        self.assertEqual(set(self.gpu_flops_by_level("--gpu-threshold=0")), {1})

    def test_large_fronts_on_the_gpu(self):
        shares = self.gpu_flops_by_level("--gpu-threshold=1e6")
        self.assertEqual((shares[0], shares[-1]), (1, 0))

    def test_timeline_copies_and_memory(self):
        _, page = self.report("--example=poisson3d:0.1", "--device=gpu", "--trace=trace.json")
        self.assert_timeline_is_the_trace(page.by_id("host"), 1)
        self.assert_timeline_is_the_trace(page.by_id("gpu"), 2)
        copies = set(dict(page.by_id("copies").data()))
        self.assertEqual(copies, {"bytes_to_gpu", "bytes_from_gpu", "gpu_copies"})
        self.assertIn("gpu_bytes", dict(page.by_id("memory").data()))
