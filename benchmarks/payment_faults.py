"""Small paid studies under faults, judged by the simulators' own records of what was paid.

`--without` takes one safeguard out, from here and not by any switch in the product, to show
that the counts can rise. The exit status is 1 when any of the three is above zero.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter

import django

FAILURES = ("double_payments", "over_budget", "unpaid_unflagged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first run")
    parser.add_argument("--without", choices=["idempotency", "cap"])
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as home:
        for name in ("DATABASE_URL", "CELERY_BROKER_URL", "STUDYPLATFORM_PUBLIC_URL"):
            os.environ.pop(name, None)
        os.environ.update(
            STUDYPLATFORM_HOME=home,
            DJANGO_SETTINGS_MODULE="studyplatform.settings",
            AWS_EC2_METADATA_DISABLED="true",
        )
        django.setup()
        from django.core.management import call_command
        from django.db import connection

        from benchmarks.payment_faults_study import run_study

        call_command("migrate", verbosity=0)
        connection.cursor().execute("PRAGMA synchronous=OFF")  # Workers die here; disks do not.
        totals: Counter[str] = Counter(dict.fromkeys(["runs", *FAILURES], 0))
        failed = []
        for seed in range(options.seed, options.seed + options.runs):
            counts = run_study(seed, without=options.without)
            totals.update(counts)
            if any(counts[name] for name in FAILURES):
                failed.append(seed)

    result = {**totals, "failed_seeds": failed, "without": options.without, "simulated": True}
    lines = (f"{name}: {value}" for name, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
