"""The ordinal and logistic models beside R's clmm and glmer, on the same answers."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.mixed import fit_ordinal

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def cut_in_two(answers: pd.DataFrame) -> pd.DataFrame:
    """The top of the scale against the rest."""
    return answers.assign(value=(answers["value"] == answers["value"].max()).astype(int))


def beside_r(answers: pd.DataFrame) -> dict[str, Any]:
    return {"clmm": _beside(answers, "clmm"), "glmer": _beside(cut_in_two(answers), "glmer")}


def _beside(answers: pd.DataFrame, function: str) -> dict[str, float | None]:
    """Both sides fit the model and work out standard errors. Gaps are relative to R's figures."""
    # Numbered, so that R and Python agree on the order whatever the locale.
    codes = pd.factorize(answers["condition"], sort=True)[0]
    answers = answers[["worker", "item", "value"]].assign(condition=[f"c{n:02}" for n in codes])
    baseline, *others = sorted(set(answers["condition"]))
    with threadpool_limits(1):
        start = process_time()
        fit = fit_ordinal(answers)
        tests = [fit.difference(name, baseline) for name in others]
        seconds = process_time() - start
    with TemporaryDirectory() as folder:
        answers.to_csv(file := Path(folder, "answers.csv"), index=False)
        threads = [f"{name}={value}" for name, value in ONE_THREAD.items()]
        script = Path(__file__).with_name("logit_models.R")
        command = ["env", *threads, "Rscript", str(script), str(file), function]
        r_seconds, *lines = subprocess.check_output(command, text=True).splitlines()
    ours = np.array([(test.estimate, test.se) for test in tests])
    # R gives NA where it finds no standard error.
    gaps = np.abs(ours / np.genfromtxt(lines, ndmin=2) - 1).max(axis=0)
    estimate_gap, se_gap = (None if np.isnan(gap) else round(float(gap), 5) for gap in gaps)
    return {
        "seconds": round(seconds, 2),
        "r_seconds": round(float(r_seconds), 2),
        "ratio": round(float(r_seconds) / seconds, 1),
        "largest_estimate_gap": estimate_gap,
        "largest_se_gap": se_gap,
    }
