"""Seconds and memory to fit each mixed model and test each condition, on simulated answers.

- r: the ordinal and logistic models beside clmm and glmer, on a study of 4,000 answers.
- growth: that study of 200 items and raters against one of 2,000 of each, for each family and
  for a whole analysis.
- workloads: the linear model beside statsmodels, where some raters do far more than others.

Seconds are the processor's, on one thread, without imports or making the data. Memory is the peak
of a new process.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from analysis.findings import analyse
from analysis.mixed import fit_mixed, fit_ordinal
from analysis.presets import task_outcomes, task_plan
from analysis.simulation import TYPICAL_SHARES, draw_scores
from benchmarks.against_r import ONE_THREAD, beside_r, cut_in_two
from benchmarks.calibration_studies import CONFIDENCE_CUTS, dealt

PARTS = ("r", "growth", "workloads")
# Items, and the pool of raters. Every item has 4 conditions with 5 raters each.
SIZES = {"4k": (200, 125), "40k": (2000, 1250)}
# From the small study to the large one, the linear model changes its method. "linear_rough" uses
# the large one's for both.
MODELS = ("linear", "linear_rough", "ordinal", "logistic", "analysis")


def simulated_answers(items: int, pool: int) -> pd.DataFrame:
    """Workloads are log-normal, with the log SD of 1.3 that real MTurk batches show."""
    chance = np.random.default_rng(0)
    appetite = chance.lognormal(0, 1.3, pool)
    raters = [chance.choice(pool, 20, False, appetite / appetite.sum()) for _ in range(items)]
    layout = pd.DataFrame(
        {
            "worker": np.concatenate(raters),
            "item": np.repeat(np.arange(items), 20),
            "condition": np.tile(np.arange(4), 5 * items),
        }
    )
    scores = draw_scores(layout, TYPICAL_SHARES, chance)
    return layout.assign(value=scores, condition=layout["condition"].astype(str))


def dealt_answers(items: int) -> pd.DataFrame:
    """A verification study in blocks of 20, which takes as many raters as it has items."""
    layout, chance = dealt(items, seed=0), np.random.default_rng(0)
    sure, yes, slow = (draw_scores(layout, TYPICAL_SHARES, chance) for _ in range(3))
    conf = 1 + np.searchsorted(CONFIDENCE_CUTS, sure + 0.2 * layout["condition"])
    answers = layout.assign(value=conf, conf=conf, pred=yes > -1, time=np.exp(2 + slow / 2))
    return answers.astype({"condition": str})


def fit_dealt(answers: pd.DataFrame, model: str) -> list[float]:
    if model == "analysis":
        conditions, outcomes = {name: name for name in "0123"}, task_outcomes("verification")
        plan = task_plan("verification", conditions=conditions, baseline="0", outcomes=outcomes)
        comparisons = analyse(answers, plan).outcomes[0].comparisons
        return [each.headline.p for each in comparisons if each.headline]
    fit = (
        fit_mixed(answers, rough=model == "linear_rough")
        if model.startswith("linear")
        else fit_ordinal(answers if model == "ordinal" else cut_in_two(answers))
    )
    return [fit.difference(other, "0").p for other in "123"]


def fit_here(size: str, model: str) -> dict[str, Any]:
    answers = dealt_answers(SIZES[size][0]) if model in MODELS else simulated_answers(*SIZES[size])
    if model != "statsmodels":
        start = process_time()
        p_values = fit_dealt(answers, model if model in MODELS else "linear")
    else:
        from statsmodels.regression.mixed_linear_model import MixedLM

        terms = ("C(worker)", "C(item)", "C(worker):condition", "C(item):condition")
        start = process_time()
        mixed = MixedLM.from_formula(
            "value ~ condition",
            answers,
            groups=np.zeros(len(answers)),
            re_formula="0",
            vc_formula={term: f"0 + {term}" for term in terms},
        )
        p_values = list(mixed.fit().pvalues[1:4])
    seconds = process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": round(seconds, 3),
        "peak_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
        "raters": answers["worker"].nunique(),
        "p": p_values,
    }


def fit_apart(size: str, model: str, *, seconds: int, gigabytes: float) -> dict[str, Any]:
    cap = int(gigabytes * 2**30)
    try:
        done = subprocess.run(
            [sys.executable, "-m", "benchmarks.analysis_speed", "--fit", size, model],
            capture_output=True,
            text=True,
            timeout=seconds,
            env=os.environ | ONE_THREAD,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
        )
    except subprocess.TimeoutExpired:
        return {"failed": f"not finished in {seconds} s"}
    if "MemoryError" in done.stderr:
        return {"failed": f"out of memory at {gigabytes:g} GB"}
    if done.returncode:
        return {"failed": (done.stderr.splitlines() or [f"exit status {done.returncode}"])[-1]}
    return json.loads(done.stdout)


def growth(caps: dict[str, Any]) -> dict[str, Any]:
    """`growth` and `peak_mb` are the worst of the models', and None if any fit failed."""
    runs = {model: {size: fit_apart(size, model, **caps) for size in SIZES} for model in MODELS}
    if any("failed" in run for sizes in runs.values() for run in sizes.values()):
        return {"growth": None, "peak_mb": None, "models": runs}
    ratios = {
        model: round(sizes["40k"]["seconds"] / sizes["4k"]["seconds"], 1)
        for model, sizes in runs.items()
    }
    return {
        "growth": max(ratios.values()),
        "peak_mb": max(sizes["40k"]["peak_mb"] for sizes in runs.values()),
        "models": {model: sizes | {"growth": ratios[model]} for model, sizes in runs.items()},
    }


def measure(parts: list[str], files: list[Path], caps: dict[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    if "r" in parts:
        found = result["r"] = beside_r(dealt_answers(200))
        result |= {f"ratio_to_{function}": each["ratio"] for function, each in found.items()}
    if files:
        result["ratings"] = {file.name: beside_r(pd.read_csv(file)) for file in files}
    if "growth" in parts:
        result |= growth(caps)
    if "workloads" in parts:
        for size in SIZES:
            result |= {f"{k}_{size}": v for k, v in fit_apart(size, "ours", **caps).items()}
        result["statsmodels"] = {size: fit_apart(size, "statsmodels", **caps) for size in SIZES}
    return result


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument(
        "--ratings", type=Path, nargs="+", default=[], help="real ratings to fit beside R as well"
    )
    parser.add_argument("--seconds", type=int, default=120, help="the cap on each fit in Python")
    parser.add_argument("--gigabytes", type=float, default=4, help="the cap on its memory")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--fit", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fit:
        print(json.dumps(fit_here(*options.fit)))
        return
    caps = {"seconds": options.seconds, "gigabytes": options.gigabytes}
    result = measure([options.only] if options.only else list(PARTS), options.ratings, caps)
    lines = (f"{key}: {value}" for key, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
