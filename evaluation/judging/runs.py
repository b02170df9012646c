"""Setting up a judge, and asking it about each screen within its cap."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import F
from pydantic import ValidationError

from evaluation.collection.claims import lock_study
from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.design.judges import JudgeSettings, from_millionths
from evaluation.design.questions.base import Unanswered
from evaluation.errors import Refused
from evaluation.jobs.queue import submit_job
from evaluation.jobs.runner import RunningJob
from evaluation.judging.screens import (
    JudgeScreen,
    distinct_trials,
    judge_screens,
    require_judgeable,
)
from evaluation.models import Study
from evaluation.models.judges import Judge, JudgeAnswer
from hits.chat import (
    KEY_VARIABLE,
    URL_VARIABLE,
    BadRequest,
    ChatModel,
    Completion,
    Message,
    checked_address,
    most_input_tokens,
)
from hits.recruiter import Declined, RecruiterError, RetryPolicy, Unavailable
from modeling.progress import Progress, silent

RETRIES = RetryPolicy(backoff=1, tries=5, longest_wait=120)
# A reply that the study's form refuses is sent back with the form's advice, as a rater's is.
TRIES_AT_A_SCREEN = 3
FAILURES_IN_A_ROW = 5


def site_endpoint() -> str:
    """Only whoever runs the site says where its texts and its key are sent."""
    return os.environ.get(URL_VARIABLE, "").strip()


def set_up_judge(
    *,
    study: Study,
    settings: Mapping[str, Any],
    endpoint: str,
    as_job: bool = False,
    actor: Actor = COMMAND,
) -> Judge:
    """A model that has judged this study before keeps its answers, and what it has spent."""
    require_judgeable(study)
    chosen = _parsed(settings)
    with _plain_failures():
        endpoint = checked_address(endpoint)
    if chosen.cost(1, 1) and not chosen.cap:
        raise Refused(
            f"Give a cap on spending. Asking once about each screen costs at most "
            f"{from_millionths(_most_for_all(study, chosen))}, and usually far less."
        )
    with transaction.atomic():
        lock_study(study.pk)
        stored = chosen.model_dump(mode="json")
        judge, _ = study.judges.get_or_create(name=chosen.model, defaults={"settings": stored})
        if judge.job and judge.job.unfinished:
            raise Refused(f"{judge} is already at work on this study.")
        if chosen.max_tokens > judge.parsed_settings.max_tokens:
            judge.answers.filter(values__isnull=True).delete()  # They may have been cut off.
        judge.settings = stored
        judge.job = submit_job(project=study.project, kind="judge") if as_job else None
        judge.save(update_fields=["settings", "job"])
        terms = f"{judge} at {endpoint}, within {from_millionths(chosen.cap_millionths)}"
        audit(actor, "Sent the screens to a model.", study, terms)
        return judge


def run_as_job(running: RunningJob) -> None:
    if judge := Judge.objects.filter(job=running.job).first():
        run_judge(judge, site_endpoint(), running.report)


def run_judge(judge: Judge, endpoint: str, progress: Progress = silent) -> None:
    """Safe to stop at any point, and to run again: no stored answer is asked for twice."""
    chosen, trials = judge.parsed_settings, distinct_trials(judge.study)
    total = min(len(trials), chosen.screens or len(trials))
    done, failures = set(judge.answers.values_list("trial", flat=True)), 0
    key, refusals = os.environ.get(KEY_VARIABLE, ""), []
    with _plain_failures(), ChatModel(endpoint, key, chosen.model, chosen.max_tokens) as model:
        passed = 0
        for screen in islice(judge_screens(judge.study, trials), total):
            spent = from_millionths(judge.spent)
            progress(min(passed / total, 1), f"{passed:,} of {total:,} judged, {spent} spent")
            passed += sum(each in trials for each in screen.trial_ids)
            if done.issuperset(screen.trial_ids):
                failures = 0
                continue
            # A corpus can be marked as sensitive at any time.
            require_judgeable(judge.study)
            try:
                problem = _answer(judge, model, screen)
            except BadRequest as refusal:
                # Nothing is stored, so the next run tries again.
                refusals.append(problem := str(refusal))
            failures = failures + 1 if problem else 0
            if failures == min(FAILURES_IN_A_ROW, total):
                raise Refused(f"{judge} left {failures} screens in a row unanswered. {problem}")
    if refusals:
        raise Refused(
            f"The server refused {len(refusals):,} of the screens. {refusals[-1]} The other "
            "answers are kept, and can be compared. Another run asks only about the missing ones."
        )


def _answer(judge: Judge, model: ChatModel, screen: JudgeScreen) -> str:
    """Store the judge's answer. Returns why there is none, if there is none."""
    messages = screen.messages
    request_hash = hashlib.sha256(json.dumps(messages).encode()).hexdigest()
    cached = judge.answers.filter(request_hash=request_hash, values__isnull=False).first()
    values: dict[int, dict[str, Any]] = {}
    for _ in range(TRIES_AT_A_SCREEN):
        said = _recalled(cached) if cached else _ask(judge, model, messages, screen.schema)
        try:
            values, problem = screen.read(said.text), ""
            break
        except Unanswered as advice:
            problem = str(advice)
        if said.was_cut_off:
            problem = "Its reply was cut off. Allow more tokens for a reply (--max-tokens)."
            break
        reminder = {"role": "user", "content": f"{problem} Reply again, with every key."}
        messages, cached = [*messages, {"role": "assistant", "content": said.text}, reminder], None
    shared = {"request_hash": request_hash, "reply": said.text, "served_by": said.model}
    JudgeAnswer.objects.bulk_create(
        [
            JudgeAnswer(judge=judge, trial_id=pk, values=values.get(pk), **shared)
            for pk in screen.trial_ids
        ],
        ignore_conflicts=True,
    )
    return problem


def _recalled(answer: JudgeAnswer) -> Completion:
    return Completion(answer.reply, answer.served_by, was_cut_off=False, tokens=None)


def _ask(
    judge: Judge, model: ChatModel, messages: list[Message], schema: dict[str, Any]
) -> Completion:
    """Each try first sets aside the most that it can cost. A lost reply is counted at that."""
    chosen = judge.parsed_settings
    most = chosen.cost(most_input_tokens(messages, schema), chosen.max_tokens)

    def once() -> Completion:
        _set_aside(judge, most)
        try:
            completion = model.complete(messages, schema)
        except (Declined, Unavailable):
            _add_spending(judge, -most)
            raise
        cost = chosen.cost(*completion.tokens) if completion.tokens else most
        _add_spending(judge, cost - most)
        if cost > most:
            raise Refused(
                "The server counted more tokens than the request allowed, so the cap cannot be "
                "kept with it. Nothing more was sent."
            )
        return completion

    return RETRIES.call(once, harmless=True)


def _set_aside(judge: Judge, amount: int) -> None:
    """In one statement, so that two runs at once cannot both take the last of the cap."""
    cap = judge.parsed_settings.cap_millionths
    with_room = Judge.objects.filter(pk=judge.pk, spent__lte=cap - amount)
    if amount and not with_room.update(spent=F("spent") + amount):
        judge.refresh_from_db(fields=["spent"])
        raise Refused(
            f"{judge} stopped at its cap of {from_millionths(cap)}. It has spent "
            f"{from_millionths(judge.spent)}, and the next request could cost "
            f"{from_millionths(amount)}. Its answers are kept, so a higher cap goes on from here."
        )


def _add_spending(judge: Judge, amount: int) -> None:
    Judge.objects.filter(pk=judge.pk).update(spent=F("spent") + amount)
    judge.refresh_from_db(fields=["spent"])


def _most_for_all(study: Study, chosen: JudgeSettings) -> int:
    screens = islice(judge_screens(study, distinct_trials(study)), chosen.screens or None)
    return sum(
        chosen.cost(most_input_tokens(each.messages, each.schema), chosen.max_tokens)
        for each in screens
    )


def _parsed(settings: Mapping[str, Any]) -> JudgeSettings:
    try:
        return JudgeSettings.model_validate({k: v for k, v in settings.items() if v is not None})
    except ValidationError as error:
        [first, *_] = error.errors()
        raise Refused(f"{str(first['loc'][0]).replace('_', ' ')}: {first['msg']}.") from None


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except RecruiterError as error:
        raise Refused(str(error)) from None
