"""What raters can be asked to do. A new task is one module and one entry here."""

from evaluation.design.presets.base import TaskType
from evaluation.design.presets.decision import Decision
from evaluation.design.presets.preference import Preference
from evaluation.design.presets.simulation import Simulation
from evaluation.design.presets.verification import Verification

TASKS: dict[str, TaskType] = {
    "verification": Verification(),
    "simulation": Simulation(),
    "decision": Decision(),
    "preference": Preference(),
}
