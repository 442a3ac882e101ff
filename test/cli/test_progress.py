"""The progress bar. A run is made long by keeping it waiting for its matrix."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import termios
import time

from command import CommandTest, coordinate

LONG_RUN = 1  # second
CLEAR = "\x1b[K"
FREE_CHAIN = [[1, -1, 0], [-1, 2, -1], [0, -1, 1]]  # gets a warning in mid-run


def frames(printed):
    return [frame for frame in re.findall(r"\r([^\r\n]*?)\x1b\[K", printed) if frame]


def screen(printed):
    """The lines that a terminal shows in the end."""
    lines = []
    for line in printed.split("\n"):
        shown = ""
        for stroke in line.split("\r"):
            before, cleared, after = stroke.partition(CLEAR)
            shown = before + (after if cleared else shown[len(before) :])
        lines.append(shown)
    return lines


class Progress(CommandTest):
    def watch(self, *words, columns=80, term="xterm", terminal=True, wait=LONG_RUN + 0.1, status=0):
        """All that the command prints, to a terminal or to a pipe."""
        ours, theirs = pty.openpty() if terminal else os.pipe()
        self.addCleanup(os.close, ours)
        if terminal:
            fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        os.mkfifo(self.folder / "a.mtx")
        words = "a.mtx", "--device=cpu", *words
        streams = {"stdout": theirs, "stderr": theirs}
        process = self.start_command(*words, environment={"TERM": term}, **streams)
        os.close(theirs)
        with open(self.folder / "a.mtx", "w") as matrix:  # returns once the run has begun
            time.sleep(wait)
            matrix.write(coordinate(FREE_CHAIN))
        os.unlink(self.folder / "a.mtx")
        printed = b""
        with contextlib.suppress(OSError):  # how a terminal ends
            while chunk := os.read(ours, 4096):
                printed += chunk
        self.assertEqual(process.wait(), status, printed)
        return printed.decode()

    def assert_no_bar(self, printed):
        self.assertIn("Inertia", printed)
        self.assertNotRegex(printed, "\x1b|\r(?!\n)")

    def test_each_phase_is_shown_and_erased(self):
        printed = self.watch()
        for frame in frames(printed):
            self.assertRegex(frame, r"^[a-z]+ +\d+% \[#*-*\]( \d+ s left)?$")
        phases = dict.fromkeys(frame.split()[0] for frame in frames(printed))
        self.assertEqual(list(phases), ["analyze", "factor", "solve"])
        lines = screen(printed)
        self.assertRegex(lines[0], "^mfsolve: warning: .*singular")
        self.assertEqual(lines[1], "Matrix     a.mtx")
        self.assertNotIn("%", "".join(lines))

    def test_erased_before_a_failure(self):
        printed = self.watch("--definite=yes", status=1)
        self.assertIn("factor", frames(printed)[-1])
        self.assertRegex(screen(printed)[0], "^mfsolve: .*definite")

    def test_erased_before_the_json_and_its_note(self):
        lines = screen(self.watch("--json"))
        self.assertRegex(lines[1], "^mfsolve: note: b was made")
        self.assertEqual(lines[2], "{")

    def test_fits_the_terminal(self):
        for columns, room, has_cells in (8, 8, False), (45, 45, True), (0, 80, True):
            with self.subTest(columns):
                drawn = frames(self.watch(columns=columns))
                self.assertLess(max(map(len, drawn)), room)
                self.assertEqual("]" in drawn[0], has_cells)

    def test_not_on_a_dumb_terminal(self):
        self.assert_no_bar(self.watch(term="dumb"))

    def test_not_on_a_pipe(self):
        self.assert_no_bar(self.watch(terminal=False))

    def test_not_in_a_short_run(self):
        began = time.monotonic()
        printed = self.watch(wait=0)
        if time.monotonic() - began >= LONG_RUN:
            self.skipTest("the machine is too busy for a short run")
        self.assert_no_bar(printed)
