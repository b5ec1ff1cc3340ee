import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
from joblib import parallel_config

from helpers.evaluation import fingerprint, repeats
from helpers.evaluation.checkpoints import Checkpoints
from helpers.evaluation.repeats import run_repeats
from helpers.progress import PROGRESS_VARIABLE
from helpers.runs.workers import engage

MATRIX = np.random.default_rng(0).normal(size=(400, 500))


@pytest.fixture(autouse=True)
def quiet_and_cold(monkeypatch):
    monkeypatch.setenv(PROGRESS_VARIABLE, "off")
    monkeypatch.setattr(repeats, "_workers_last_used", float("-inf"))


def resampler(log, matrix=MATRIX, seed=0):
    """A task that notes in `log` each repeat, and each time that it is unpacked."""

    def note(word):
        with log.open("a") as file:
            file.write(f"{word}\n")

    class Witness:
        def __reduce__(self):
            return note, ("unpacked",)

    def task(matrix, witness, repeat):
        note(repeat)
        assert matrix.flags.writeable and matrix.flags.aligned
        rows = np.random.default_rng([seed, repeat]).integers(len(matrix), size=len(matrix))
        return float((matrix[rows].T @ matrix[:, 0]).sum())

    return partial(task, matrix, Witness())


def noted(log):
    words = log.read_text().split()
    log.write_text("")
    return words


def test_repeats_can_be_sent_while_the_workers_are_starting():
    with engage(2, None):
        for _ in range(5):
            repeats.start_workers()
            assert repeats.run_repeats(abs, 200, "") == list(range(200))


def test_workers_change_nothing_and_unpack_the_task_once_each(tmp_path, monkeypatch):
    task = resampler(log := tmp_path / "log")
    with engage(1, None):
        serial = run_repeats(task, 40, "")
    monkeypatch.setattr(repeats, "START_UP_SECONDS", 0)
    with engage(2, None):
        assert run_repeats(task, 40, "") == serial
    assert noted(log).count("unpacked") in (1, 2)


def test_a_tiny_job_starts_no_workers():
    with parallel_config("loky", n_jobs=2):
        assert set(run_repeats(lambda _: os.getpid(), 20, "")) == {os.getpid()}


def test_workers_end_when_their_run_is_killed():
    code = (
        "import os, joblib; from helpers.runs.workers import engage; workers = engage(2, None)\n"
        "joblib.Parallel()(joblib.delayed(abs)(i) for i in range(4)); os.kill(os.getpid(), 9)"
    )
    # Workers inherit the pipes, so one that stayed would keep this waiting.
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert ran.returncode == -signal.SIGKILL


def test_only_missing_or_damaged_repeats_are_done_again(tmp_path):
    task = resampler(log := tmp_path / "log")
    whole = run_repeats(task, 5, "")
    with Checkpoints(tmp_path / "kept") as checkpoints:
        run_repeats(task, 3, "")
        next(checkpoints.folder.glob("*/1")).write_bytes(b"")
        noted(log)
        assert run_repeats(task, 5, "") == whole
        assert noted(log) == ["1", "3", "4"]
        checkpoints.clear()
    assert not checkpoints.folder.exists()


def test_clearing_spares_another_runs_repeats(tmp_path):
    with Checkpoints(tmp_path):
        run_repeats(float, 1, "")
    with Checkpoints(tmp_path) as other:
        run_repeats(str, 2, "")
        other.clear()
    assert len(list(tmp_path.glob("*/*"))) == 1


@pytest.mark.parametrize("change", ["data", "seed", "code"])
def test_a_change_never_reuses_a_result(tmp_path, monkeypatch, change):
    source, log, matrix = tmp_path / "step.py", tmp_path / "log", MATRIX.copy()
    source.write_text("limit = 1")
    monkeypatch.setattr(fingerprint, "_PACKAGE", tmp_path)
    with Checkpoints(tmp_path / "kept"):
        for _ in range(2):
            run_repeats(resampler(log, matrix), 2, "")
        assert noted(log) == ["0", "1"]
        matrix[200, 250] += change == "data"
        source.write_text(f"limit = {1 + (change == 'code')}")
        run_repeats(resampler(log, matrix, seed=int(change == "seed")), 2, "")
    assert noted(log) == ["0", "1"]


def test_a_fingerprint_is_the_same_in_every_process(monkeypatch):
    code = "from helpers.evaluation.fingerprint import *; print(fingerprint([set('abcdefgh')]))"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    }
    assert len(printed) == 1


@pytest.mark.cluster
@pytest.mark.parametrize("n_workers", [1, 2])
def test_a_cluster_that_loses_a_worker_gives_a_serial_runs_numbers(tmp_path, n_workers):
    distributed = pytest.importorskip("distributed")

    task = resampler(log := tmp_path / "log")
    killed = tmp_path / "killed"

    def fatal_once(repeat):
        if repeat == 20 and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.02)
        return task(repeat)

    with engage(1, None):
        serial = run_repeats(task, 60, "")
    cluster = distributed.LocalCluster(
        n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, engage(None, cluster.scheduler_address):
        assert run_repeats(fatal_once, 60, "") == serial
    # Once for each worker, and perhaps for the one that replaced the killed one.
    assert killed.exists() and noted(log).count("unpacked") in (2, n_workers + 1)
