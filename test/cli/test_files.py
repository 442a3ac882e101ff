"""Outputs: what can be one, what is refused before the work, and what survives a mishap."""

import ctypes
import os
import resource
import signal
import stat
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from command import SADDLE, SaddleTest, coordinate, market

OUTPUTS = "-o", "--null-space", "--trace", "--report"
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def heed_permissions():
    """Takes from root its right to write anywhere; others have none to lose."""
    ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)


class RegularFiles(SaddleTest):
    def test_replacing_keeps_link_and_permissions(self):
        target = self.folder / self.write("target", "old")
        target.chmod(0o640)
        (self.folder / "link").symlink_to("target")
        self.run_command(*self.system, "-o", "link")
        self.assert_holds_solution(self.read("target"))
        self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o640)

    def test_dangling_link_is_followed_from_its_own_folder(self):
        (self.folder / "inner").mkdir()
        (self.folder / "inner/link").symlink_to("../target")
        self.run_command(*self.system, "-o", "inner/link")
        self.assert_holds_solution(self.read("target"))

    def test_new_file_follows_the_umask(self):
        self.run_command(*self.system, "-o", "x.mtx", preexec_fn=lambda: os.umask(0o027))
        self.assertEqual(stat.S_IMODE((self.folder / "x.mtx").stat().st_mode), 0o640)

    def test_failed_run_leaves_all_as_it_was(self):
        words = "-o", self.write("x.mtx", "old"), "--null-space=v.mtx"
        self.run_command(*self.system, *words, "--definite=yes", status=1)
        self.assertEqual(self.read("x.mtx"), "old")
        self.assertEqual(self.names(), ["a.mtx", "b.mtx", "x.mtx"])


class Streams(SaddleTest):
    def test_named_pipe_is_opened_once(self):
        os.mkfifo(self.folder / "pipe")
        with ThreadPoolExecutor() as pool:
            received = pool.submit(self.read, "pipe")  # up to the first closing
            self.run_command(*self.system, "-o", "pipe", timeout=60)
        self.assert_holds_solution(received.result())

    def test_outputs_may_share_a_device(self):
        words = [word for flag in OUTPUTS for word in (flag, os.devnull)]
        self.assertIn("Inertia", self.run_command(*self.system, *words).stdout)
        self.run_command(*self.system, *words, "--json", stdout=subprocess.DEVNULL)
        self.assertTrue(stat.S_ISCHR(os.stat(os.devnull).st_mode))

    def test_standard_output_by_another_name_moves_the_report(self):
        self.assert_holds_solution(self.run_command(*self.system, "-o", "/dev/stdout").stdout)
        with open(self.folder / "printed", "w") as printed:
            done = self.run_command(*self.system, "-o", "printed", stdout=printed)
        self.assert_holds_solution(self.read("printed"))
        self.assertIn("Inertia", done.stderr)

    def test_inherited_descriptor(self):
        with tempfile.TemporaryFile("w+") as file:
            number = file.fileno()
            self.run_command(*self.system, "-o", f"/dev/fd/{number}", pass_fds=[number])
            self.assert_holds_solution(file.read())

    def test_closed_pipe(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        for words in ["-o", "-"], ["--json"], ["--help"], []:
            with self.subTest(words):
                done = self.run_command(*self.system, *words, stdout=writing, status=3)
                self.assertEqual(done.stderr.count("standard output: cannot write: Broken pipe"), 1)


class BeforeTheWork(SaddleTest):
    def assert_unwritable(self, path, cause, **settings):
        before = self.names()
        for flag in OUTPUTS:
            with self.subTest(flag=flag, path=path):
                # Reading this matrix would fail with another status.
                said = self.run_json("absent.mtx", flag, path, status=3, **settings)
                self.assertEqual(said["status"], "io_failed")
                self.assertEqual(said["message"], f"{path}: cannot write: {cause}")
        self.assertEqual(self.names(), before)

    def assert_same_file(self, *words, **settings):
        with self.subTest(words):
            self.assertIn("the same file", self.run_json(*words, status=2, **settings)["message"])
            self.assertEqual(self.read("a.mtx"), coordinate(SADDLE))

    def test_paths_that_lead_to_no_file(self):
        (self.folder / "loop").symlink_to("loop")
        (self.folder / "astray").symlink_to("absent/x")
        for path in "absent/x", "absent/", "astray":
            self.assert_unwritable(path, "No such file or directory")
        self.assert_unwritable(".", "Is a directory")
        self.assert_unwritable("a.mtx/x", "Not a directory")
        self.assert_unwritable("x" * 300, "File name too long")
        self.assert_unwritable("loop", "Too many levels of symbolic links")

    def test_no_permission(self):
        (self.folder / "closed").mkdir(0o555)
        (self.folder / self.write("protected", "old")).chmod(0o444)
        os.mkfifo(self.folder / "pipe", 0o444)
        probe = ["test", "-w", self.folder / "protected"]
        if subprocess.run(probe, preexec_fn=heed_permissions).returncode == 0:
            self.skipTest("this user may write anywhere")
        for path in "closed/x", "protected", "pipe":
            self.assert_unwritable(path, "Permission denied", preexec_fn=heed_permissions)

    def test_standard_output_that_is_closed(self):
        done = self.run_command("absent.mtx", "-o", "-", status=3, preexec_fn=lambda: os.close(1))
        self.assertIn("standard output: cannot write", done.stderr)

    def test_output_is_an_input(self):
        (self.folder / "soft").symlink_to("a.mtx")
        os.link(self.folder / "a.mtx", self.folder / "hard")
        for flag in OUTPUTS:
            for path in "a.mtx", "./b.mtx", str(self.folder / "a.mtx"), "soft", "hard":
                self.assert_same_file(*self.system, flag, path)
        with open(self.folder / "a.mtx") as matrix:
            self.assert_same_file("-", "-o", "a.mtx", stdin=matrix)

    def test_output_is_another_output(self):
        (self.folder / "here").symlink_to(".")
        (self.folder / "dangling").symlink_to("x")
        for flag in OUTPUTS[1:]:
            for path in "x", "here/x", "dangling":
                self.assert_same_file(*self.system, "-o", "x", flag, path)
        self.assertNotIn("x", self.names())

    def test_one_name_in_two_folders(self):
        (self.folder / "inner").mkdir()
        self.run_command(*self.system, "-o", "x", "--trace=inner/x")
        self.assert_holds_solution(self.read("x"))

    def test_json_keeps_standard_output_to_itself(self):
        for words in ["-o", "-"], ["-o", "/dev/stdout"], ["--trace", "/dev/fd/1"]:
            self.assertIn("cannot share", self.run_json(*self.system, *words, status=2)["message"])


class FullDisk(SaddleTest):
    def run_short_of_space(self, *words, **settings):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

        return self.run_command(*words, status=3, preexec_fn=limit_file_size, **settings)

    def test_old_file_survives_and_no_draft_stays(self):
        (self.folder / "dangling").symlink_to("new")
        self.write("x", "<old>")
        for flag in OUTPUTS:
            for path in "x", "new", "dangling":
                with self.subTest(flag=flag, path=path):
                    done = self.run_short_of_space(*self.system, flag, path)
                    self.assertIn(f"{path}: cannot write", done.stderr)
                    self.assertEqual(self.read("x"), "<old>")
                    self.assertEqual(self.names(), ["a.mtx", "b.mtx", "dangling", "x"])

    def test_standard_output(self):
        for words in ["-o", "-"], ["--json"], []:
            with self.subTest(words), open(self.folder / "printed", "w") as printed:
                done = self.run_short_of_space(*self.system, *words, stdout=printed)
                self.assertIn("standard output: cannot write", done.stderr)


class Signals(SaddleTest):
    ROWS, COLUMNS = 2000, 200  # of a solution that takes a while to write

    def setUp(self):
        super().setUp()
        n, columns = self.ROWS, self.COLUMNS
        diagonal = [f"{i} {i} 3" for i in range(1, n + 1)]
        self.write("a.mtx", market("coordinate real symmetric", f"{n} {n} {n}", *diagonal))
        self.write("b.mtx", market("array real general", f"{n} {columns}", *["1"] * (n * columns)))

    def is_writing(self):
        """The empty draft that tries the folder does not count."""
        try:
            return any(draft.stat().st_size for draft in self.folder.glob(".mfsolve-*"))
        except FileNotFoundError:
            return False

    def stop_while_writing(self, number, action):
        """A command with that action for the signal, suspended with its draft half written."""
        for _ in range(20):
            words = *self.system, "--device=cpu", "-o", self.write("x.mtx", "old")
            process = self.start_command(*words, preexec_fn=lambda: signal.signal(number, action))
            while process.poll() is None and not self.is_writing():
                time.sleep(0.001)
            process.send_signal(signal.SIGSTOP)
            if process.returncode is None:
                os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if self.is_writing():
                return process
            process.kill()
            process.wait()
        self.fail("never saw a draft")

    def signal_while_writing(self, number, action=signal.SIG_DFL):
        process = self.stop_while_writing(number, action)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        status = process.wait()
        self.assertEqual(self.names(), ["a.mtx", "b.mtx", "x.mtx"])
        return status

    def test_old_file_survives_and_the_shell_sees_the_signal(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with self.subTest(number):
                self.assertEqual(self.signal_while_writing(number), -number)
                self.assertEqual(self.read("x.mtx"), "old")

    def test_ignored_signal_stays_ignored(self):
        self.assertEqual(self.signal_while_writing(signal.SIGHUP, signal.SIG_IGN), 0)
        self.assertEqual(len(self.read("x.mtx").splitlines()), 2 + self.ROWS * self.COLUMNS)
