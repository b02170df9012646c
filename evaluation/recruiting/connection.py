"""The only way to a recruiter. Credentials go from the environment to its client, and no further.

A simulated study never looks at the environment: it reaches the simulator that its rehearsal
runs in this process, or nothing.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from evaluation.models import Study
from hits.catalog import RECRUITERS
from hits.recruiter import Declined, Recruiter, RetryPolicy
from hits.simulators.server import Simulator

IN_A_WORKER = RetryPolicy()
WHILE_SOMEONE_WAITS = RetryPolicy(timeout=8, backoff=0.2, tries=2, longest_wait=2)

_simulators: dict[int, Simulator] = {}


def connect(study: Study, recruiter: str, *, waiting: bool = False) -> Recruiter:
    retry_policy = WHILE_SOMEONE_WAITS if waiting else IN_A_WORKER
    return _client(recruiter, frozenset(environment_for(study, recruiter).items()), retry_policy)


def environment_for(study: Study, recruiter: str) -> dict[str, str]:
    if not study.simulated:
        prefixes = tuple({name.split("_")[0] for name in RECRUITERS[recruiter].client.variables})
        return {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
    if study.pk not in _simulators:
        raise Declined("This rehearsal's simulator has stopped.")
    return _simulators[study.pk].environment()


@contextmanager
def simulating(study: Study, simulator: Simulator) -> Iterator[None]:
    _simulators[study.pk] = simulator
    try:
        yield
    finally:
        del _simulators[study.pk]


@lru_cache(maxsize=8)
def _client(
    name: str, environment: frozenset[tuple[str, str]], retry_policy: RetryPolicy
) -> Recruiter:
    return RECRUITERS[name].client(dict(environment), retry_policy)
