"""Takes simulated raters through the gallery's eight designs, over HTTP on one server.

    python -m benchmarks.published --json

The raters favour every condition over the baseline. A design has found that effect if, in its own
report, every condition is ahead on the main outcome, and one has p < .05 after Holm's correction.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import django
import httpx

from benchmarks.servers import Lab, running_lab

ALPHA = 0.05


@contextmanager
def shared_installation() -> Iterator[Lab]:
    """A server whose database this process opens too, to make studies and read their reports."""
    with running_lab(embedded=True) as lab:
        os.environ.clear()
        os.environ.update(lab.env, DJANGO_SETTINGS_MODULE="studyplatform.settings")
        django.setup()
        yield lab


def run_design(name: str, site: httpx.Client) -> dict[str, Any]:
    # Models cannot be imported before Django is set up.
    from evaluation.core.projects import DEFAULT_PROJECT, project_named
    from evaluation.reports.downloads import StudyReport
    from evaluation.studies.gallery import examples
    from evaluation.studies.launch import close_study, launch_study
    from evaluation.studies.study_file import create_from_settings
    from evaluation.workflows.rehearsal import run_by_link
    from evaluation.workflows.simulated_crowd import Crowd

    example = examples()[name]
    draft = create_from_settings(
        project=project_named(DEFAULT_PROJECT), settings=example.settings()
    )
    draft.simulated = True
    draft.save()
    study = launch_study(study=draft)
    run_by_link(study, Crowd(study, site, None), lambda *_: None)
    report = StudyReport(close_study(study=study)).findings.to_json()
    design = study.design
    effects = {
        condition: {key: row[key] for key in ("estimate", "p_holm")}
        for condition, row in report["outcomes"][design.main_outcome].items()
        if condition != design.baseline
    }
    return {
        "launched": study.launched_at is not None,
        "raters": report["workers"],
        "answers": report["answers"],
        "found_planted_effect": found_effect(list(effects.values())),
        "main_outcome": design.main_outcome,
        "effects": effects,
        "differences": example.differences,
        "differences_in_procedure": example.procedure,
        "unconfirmed": example.unconfirmed,
    }


def found_effect(effects: list[dict[str, Any]]) -> bool:
    if any(each["p_holm"] is None or each["estimate"] <= 0 for each in effects):
        return False
    return any(each["p_holm"] < ALPHA for each in effects)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    as_json = parser.parse_args().json
    designs = {}
    with (
        shared_installation() as lab,
        httpx.Client(base_url=lab.address, trust_env=False, timeout=120) as site,
    ):
        from evaluation.studies.gallery import examples

        for name in examples():
            designs[name] = result = run_design(name, site)
            print(
                f"{name}: {result['answers']:,} simulated answers from {result['raters']} raters, "
                f"effect {'found' if result['found_planted_effect'] else 'not found'}, "
                f"differences in procedure: {len(result['differences_in_procedure'])}",
                file=sys.stderr if as_json else sys.stdout,
            )
    if as_json:
        print(json.dumps({"simulated": True, "designs": designs}, indent=2))


if __name__ == "__main__":
    main()
