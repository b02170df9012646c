"""Small paid studies under faults, judged by the simulators' own records of what was paid.

It starts PostgreSQL, Redis and two workers of its own, and the workers are killed as they work.
`--without` takes one safeguard out, from here and not by any switch in the product, to show
that the counts can rise. The exit status is 1 when any of the four is above zero.
"""

import argparse
import json
import os
import sys
from collections import Counter

import django

from benchmarks.servers import Lab, running_lab

FAILURES = ("double_payments", "over_budget", "unpaid_unflagged", "ledger_mismatches")
STUDIES_AT_ONCE = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first run")
    parser.add_argument("--without", choices=["idempotency", "reconciliation", "cap"])
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    with running_lab(only=["postgres", "redis"]) as lab:
        seeds = range(options.seed, options.seed + options.runs)
        totals, failed = _run(lab, seeds, options.without)

    result = {**totals, "failed_seeds": failed, "without": options.without, "simulated": True}
    lines = (f"{name}: {value}" for name, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))
    sys.exit(bool(failed))


def _run(lab: Lab, seeds: range, without: str | None) -> tuple[Counter[str], list[int]]:
    lab.env.update(
        DJANGO_SETTINGS_MODULE="studyplatform.settings", AWS_EC2_METADATA_DISABLED="true"
    )
    os.environ.clear()
    os.environ.update(lab.env)
    django.setup()
    from django.core.management import call_command

    from benchmarks.payment_faults_study import run_studies
    from benchmarks.payment_faults_workers import RealWorkers

    call_command("migrate", verbosity=0)
    workers = RealWorkers(lab, seeds.start, without)
    totals, failed = Counter(dict.fromkeys(["runs", *FAILURES], 0)), []
    for first in range(0, len(seeds), STUDIES_AT_ONCE):
        batch = seeds[first : first + STUDIES_AT_ONCE]
        for seed, counts in run_studies(batch, workers, without).items():
            totals.update(counts)
            if any(counts[name] for name in FAILURES):
                failed.append(seed)
        print(f"{totals['runs']} of {len(seeds)} runs, {len(failed)} failed", file=sys.stderr)
    totals.update(workers.counts)
    return totals, failed


if __name__ == "__main__":
    main()
