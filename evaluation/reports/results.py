"""A study's findings. Everything here reads answers through the guard in `looks`."""

import hashlib
from dataclasses import replace

import pandas as pd
from django.core.cache import cache

from analysis.findings import Findings, analyse, counted, plan_table8
from analysis.plan import AnalysisPlan
from analysis.table8 import Table8
from evaluation.errors import Refused
from evaluation.models import Study
from evaluation.reports.looks import visible_answers
from evaluation.reports.plans import study_plan
from evaluation.reports.records import caveats
from modeling.progress import Progress

_CACHE_SECONDS = 3600


def findings_of(answers: pd.DataFrame, plan: AnalysisPlan, progress: Progress) -> Findings:
    """Kept by content, so that a page's downloads do not fit its models again."""
    content = pd.util.hash_pandas_object(answers).to_numpy().tobytes()
    key = hashlib.sha256(content + plan.model_dump_json().encode()).hexdigest()
    findings = cache.get(f"findings-{key}") or analyse(answers, plan, progress)
    cache.set(f"findings-{key}", findings, _CACHE_SECONDS)
    return findings


def study_table8(study: Study, answers: pd.DataFrame | None = None) -> Table8:
    """`answers` are the visible ones, if they have been read already."""
    if not study.design.gives_paper_table:
        raise Refused("Table 8 belongs to the KW-ATTN paper's task. See this study's report.")
    answers = visible_answers(study) if answers is None else answers
    table = plan_table8(counted(answers), study_plan(study))
    return replace(table, notes=[*table.notes, *caveats(study)])
