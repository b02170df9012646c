"""How often each analysis finds a difference where there is none, and where there is one.

Every study is seeded, is dealt by the platform's own allocation, and has raters and items that
interact with condition. Rates are per comparison with the baseline, at 5%. A study's comparisons
share their baseline, so Monte Carlo intervals treat the study as the unit. Studies whose model
could not be fitted are counted apart, as `unfitted`, and are in no rate.
"""

import argparse
import json
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from analysis.power import forecast
from benchmarks import calibration_studies as studies

PARTS = ("verification", "tasks", "families", "power")


def rate(
    trial: Callable[[int], studies.Verdicts], count: int, jobs: int, name: str
) -> dict[str, Any]:
    with ProcessPoolExecutor(jobs, initializer=threadpool_limits, initargs=(1,)) as pool:
        results = pool.map(trial, range(count), chunksize=10)
        return summarised(list(tqdm(results, name, count, file=sys.stderr, mininterval=10)))


def summarised(results: list[studies.Verdicts]) -> dict[str, Any]:
    shares = [np.mean(verdicts) for verdicts in results if verdicts is not None]
    counts = {"studies": len(shares), "unfitted": len(results) - len(shares)}
    if len(shares) < 2:
        return {"rate": None, "interval": None, **counts}
    mean = float(np.mean(shares))
    margin = 1.96 * float(np.std(shares, ddof=1)) / len(shares) ** 0.5
    interval = [round(max(0, mean - margin), 4), round(min(1, mean + margin), 4)]
    return {"rate": round(mean, 4), "interval": interval, **counts}


def measure(parts: list[str], *, count: int, others: int, jobs: int) -> dict[str, Any]:
    result: dict[str, Any] = {"simulated": True}
    if "verification" in parts:
        for name, suffix in (("conf", ""), ("pred", "_pred"), ("time", "_time")):
            found = rate(partial(studies.verification, name), count, jobs, name)
            result[f"false_positive_rate{suffix}"] = found["rate"]
            result[f"interval{suffix}"] = found["interval"]
            result[f"unfitted{suffix}"] = found["unfitted"]
        result["studies"] = count
    if "tasks" in parts:
        result["tasks"] = {
            name: rate(trial, others, jobs, name) for name, trial in studies.NULL_TASKS.items()
        }
    if "families" in parts:
        result["families"] = {
            name: rate(trial, size, jobs, name)
            for trials, size in ((studies.FAMILIES, count), (studies.HARD_FAMILIES, others))
            for name, trial in trials.items()
        }
    if "power" in parts:
        result["power"] = {}
        for name, (question, items) in studies.POWER_CASES.items():
            simulated = rate(partial(studies.planted, question, items), count, jobs, name)
            asked = replace(question, variances=studies.on_five_points(question.variances))
            predicted = round(forecast(asked, items).power, 4)
            result["power"][name] = {"predicted": predicted, "simulated": simulated}
        result["largest_power_gap"] = max(
            round(abs(case["predicted"] - case["simulated"]["rate"]), 4)
            for case in result["power"].values()
        )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="for each main figure")
    parser.add_argument("--others", type=int, default=500, help="studies for each other task")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--jobs", type=int, default=2, help="processes")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if min(options.studies, options.others) < 2 or options.jobs < 1:
        parser.error("give at least two studies and one job")
    parts = [options.only] if options.only else list(PARTS)
    result = measure(parts, count=options.studies, others=options.others, jobs=options.jobs)
    lines = (f"{key}: {value}" for key, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
