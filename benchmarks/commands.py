"""Timing `compendium` as users call it, with the memory of all its processes."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from helpers.cohorts.simulation import correlated_features, draw_times, feature_names, patient_ids


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float


def timed(*arguments: object, program: str = "compendium") -> Timing:
    """Run the command in an empty folder. Pages that processes share count once."""
    with tempfile.TemporaryDirectory() as folder:
        started, peak = time.perf_counter(), 0
        command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        while True:
            try:
                status = process.wait(timeout=0.5)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, _memory(process))
        if status:
            raise subprocess.CalledProcessError(status, command)
        return Timing(time.perf_counter() - started, peak / 1e9)


def _memory(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in (process, *process.children(recursive=True)):
            memory = each.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total


def write_table(path: Path, n_patients: int, n_features: int, *, sparse: bool = False) -> Path:
    """Simulated patients with a follow-up in whole months, so that ties are heavy."""
    rng = np.random.default_rng(7)
    values = correlated_features(rng, rng.standard_normal((n_patients, 20)), n_features)
    values = (values > 1.6).astype(int) if sparse else values.round(3)
    age = rng.normal(62, 10, n_patients).round()
    times = draw_times(rng, 0.03 * (age - 62) + 0.4 * values[:, :4].sum(axis=1), 30)
    ends = rng.uniform(0, 80, n_patients)
    outcome = {"age": age, "months": np.ceil(np.minimum(times, ends)), "event": times < ends}
    ids = patient_ids(n_patients)
    markers = pd.DataFrame(values, ids, feature_names(n_features, "G"))
    pd.DataFrame(outcome, ids).join(markers).to_csv(path)
    return path
