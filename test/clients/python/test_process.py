"""Life in one process with threads, signals, forks and numpy's own BLAS."""

import gc
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mfsolve
from matrices import error, laplacian, random_vectors

LARGE = laplacian(36, dimensions=3)


def run_python(program):
    done = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", program],
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def on_processor_tick():
    """Runs a handler every millisecond of the process's own time, however busy the machine is."""

    def start(handler):
        signal.signal(signal.SIGVTALRM, lambda _, frame: handler(frame))
        signal.setitimer(signal.ITIMER_VIRTUAL, 1e-3, 1e-3)

    yield start
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, signal.SIG_IGN)


@pytest.fixture
def in_the_foreground():
    """A shell's background job inherits an ignored SIGINT, and Python then leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def is_in_callback(frame):
    return frame.f_code.co_name == "_answers" and frame.f_back.f_code.co_name == "<lambda>"


def function_called(frame):
    return frame.f_back.f_locals["function"].__name__


@pytest.mark.usefixtures("in_the_foreground")
@pytest.mark.parametrize("function", ["mf_analyze_csr", "mf_factor", "mf_solve"])
def test_ctrl_c_stops_a_call(function, on_processor_tick):
    factors = mfsolve.factorize(LARGE, device="cpu", ordering="parallel")
    other, x = LARGE.astype("float32"), random_vectors(LARGE.shape[0], 64)

    def press_ctrl_c(frame):
        if is_in_callback(frame) and function_called(frame) == function:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.raise_signal(signal.SIGINT)

    on_processor_tick(press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        factors.refactor(other)
        factors.solve(x)
    assert f"{function.split('_')[1]}_seconds" not in factors.statistics  # it did not finish
    factors.refactor(LARGE)
    assert error(factors.solve(LARGE @ x[:, 0]), x[:, 0]) < 1e-12


def test_a_handler_that_returns_cancels_nothing_and_cannot_enter_the_solver(on_processor_tick):
    factors, refusals = mfsolve.factorize(LARGE, device="cpu"), []

    def peek(frame):
        if is_in_callback(frame):
            with pytest.raises(RuntimeError, match="interrupted") as raised:
                print(factors.statistics)
            refusals.append(raised)

    on_processor_tick(peek)
    factors.refactor(LARGE.astype("float32"))
    assert refusals
    assert factors.inertia.positive == LARGE.shape[0]


def test_a_brief_refactorization_is_not_watched(on_processor_tick, monkeypatch):
    factors, seen = mfsolve.factorize(LARGE, device="cpu"), set()
    on_processor_tick(lambda frame: seen.add(is_in_callback(frame)))
    for brief_seconds, watched in ((1e9, False), (0, True)):
        monkeypatch.setattr("mfsolve._factors.BRIEF_SECONDS", brief_seconds)
        factors.refactor(LARGE)
        assert (True in seen) == watched


def test_other_threads_run_during_a_call():
    factors = mfsolve.factorize(LARGE, device="cpu", threads=1)
    worker = threading.Thread(target=factors.refactor, args=[LARGE])
    worker.start()
    # The worker stands in this frame for no longer than the library's call takes.
    innermost = iter(lambda: sys._current_frames().get(worker.ident), None)
    in_library = sum(frame.f_code.co_name == "<lambda>" for frame in innermost)
    worker.join()
    assert in_library > 100


def test_threads_share_a_factorization_or_have_their_own():
    A = laplacian(40)
    shared, x = mfsolve.factorize(A), random_vectors(A.shape[0])

    def work(scale):
        shared.refactor(A)
        own = mfsolve.spsolve(scale * A, A @ x)
        return max(error(shared.solve(scale * (A @ x)), scale * x), error(own, x / scale))

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, range(1, 41))) < 1e-12


def test_the_last_reference_frees_the_solver_at_once():
    gc.disable()
    try:
        factors = mfsolve.factorize(laplacian(5))
        factors.solve([1] * 25)
        handle = weakref.ref(factors._handle)
        del factors
        assert handle() is None
    finally:
        gc.enable()


def test_a_forked_child_solves():
    run_python("""if True:
        import multiprocessing, mfsolve, matrices
        def inertia():
            return mfsolve.factorize(matrices.laplacian(20, 3), device="cpu", threads=2).inertia
        before = inertia()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(inertia).get(60) == before == inertia()
    """)


@pytest.mark.parametrize("order", ["mfsolve, scipy.linalg", "scipy.linalg, mfsolve"])
@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_each_blas_gives_right_answers_and_keeps_its_threads(order, scope):
    run_python(f"""if True:
        import os, sys
        sys.setdlopenflags(os.RTLD_NOW | os.{scope})
        import {order}
        import numpy, matrices, threadpoolctl
        from concurrent.futures import ThreadPoolExecutor
        before = threadpoolctl.threadpool_info()
        A, x = matrices.laplacian(20, 3), matrices.random_vectors(8000, 40)
        D = A[:600, :600].toarray()
        def dense(solve):
            return matrices.error(solve(D, D @ x[:600]), x[:600])
        with ThreadPoolExecutor(2) as pool:
            others = pool.map(dense, [numpy.linalg.solve, scipy.linalg.solve] * 3)
            assert matrices.error(mfsolve.spsolve(A, A @ x, device="cpu"), x) < 1e-12
            assert max(others) < 1e-12
        threads = lambda pools: {{each["filepath"]: each["num_threads"] for each in pools}}
        assert threads(threadpoolctl.threadpool_info()) == threads(before)
    """)
