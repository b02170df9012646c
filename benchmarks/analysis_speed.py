"""Seconds and memory to fit the full mixed model and test each condition, beside statsmodels.

Every fit runs in a new process, on one thread, under the same caps on memory and time. Seconds
leave out imports and making the data; memory is the whole process's peak.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from analysis.mixed import fit_mixed
from analysis.simulation import TYPICAL_SHARES, draw_scores

# Items, and the pool of raters. Every item has 4 conditions with 5 raters each.
SIZES = {"4k": (200, 125), "40k": (2000, 1250)}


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


def fit_here(size: str, library: str) -> dict[str, Any]:
    answers = simulated_answers(*SIZES[size])
    if library == "ours":
        start = perf_counter()
        fit = fit_mixed(answers)
        p_values = [fit.difference(other, "0").p for other in "123"]
    else:
        from statsmodels.regression.mixed_linear_model import MixedLM

        terms = ("C(worker)", "C(item)", "C(worker):condition", "C(item):condition")
        start = perf_counter()
        model = MixedLM.from_formula(
            "value ~ condition",
            answers,
            groups=np.zeros(len(answers)),
            re_formula="0",
            vc_formula={term: f"0 + {term}" for term in terms},
        )
        p_values = list(model.fit().pvalues[1:4])
    seconds = perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "seconds": round(seconds, 2),
        "peak_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
        "raters": answers["worker"].nunique(),
        "p": p_values,
    }


def fit_apart(size: str, library: str, *, seconds: int, gigabytes: float) -> dict[str, Any]:
    cap = int(gigabytes * 2**30)
    try:
        done = subprocess.run(
            [sys.executable, "-m", "benchmarks.analysis_speed", "--fit", size, library],
            capture_output=True,
            text=True,
            timeout=seconds,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
        )
    except subprocess.TimeoutExpired:
        return {"failed": f"not finished in {seconds} s"}
    if "MemoryError" in done.stderr:
        return {"failed": f"out of memory at {gigabytes:g} GB"}
    if done.returncode:
        return {"failed": (done.stderr.splitlines() or [f"exit status {done.returncode}"])[-1]}
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120, help="the cap on each fit's time")
    parser.add_argument("--gigabytes", type=float, default=4, help="the cap on its memory")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--fit", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fit:
        print(json.dumps(fit_here(*options.fit)))
        return
    caps = {"seconds": options.seconds, "gigabytes": options.gigabytes}
    result = {
        f"{key}_{size}": value
        for size in SIZES
        for key, value in fit_apart(size, "ours", **caps).items()
    }
    result["statsmodels"] = {size: fit_apart(size, "statsmodels", **caps) for size in SIZES}
    lines = (f"{key}: {value}" for key, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
