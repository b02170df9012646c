"""A task is a preset of parts, questions and outcomes. A new one is one module and one entry."""

from evaluation.design.presets.base import Preset
from evaluation.design.presets.decision import Decision
from evaluation.design.presets.preference import Preference
from evaluation.design.presets.ranking import Ranking
from evaluation.design.presets.rating import Rating
from evaluation.design.presets.simulation import Simulation
from evaluation.design.presets.verification import Verification

TASKS: dict[str, Preset] = {
    "verification": Verification(),
    "simulation": Simulation(),
    "decision": Decision(),
    "preference": Preference(),
    "rating": Rating(),
    "ranking": Ranking(),
}
# The KW-ATTN paper's task, and the usual one for a table that holds no explanations.
DEFAULT_TASK, DEFAULT_TASK_FOR_TABLES = "verification", "rating"
