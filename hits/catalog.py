"""The recruiters that pay. To add one, write its client and its simulator, and list them here."""

from typing import NamedTuple

from hits.mturk import MTurk
from hits.prolific import Prolific
from hits.recruiter import Recruiter
from hits.simulators.mturk import MTurkSimulator
from hits.simulators.prolific import ProlificSimulator
from hits.simulators.server import Simulator


class Entry(NamedTuple):
    client: type[Recruiter]
    simulator: type[Simulator]


RECRUITERS = {
    "prolific": Entry(Prolific, ProlificSimulator),
    "mturk": Entry(MTurk, MTurkSimulator),
}
