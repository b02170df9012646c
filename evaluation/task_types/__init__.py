"""What raters can be asked to do. A new task is one module and one entry here."""

from evaluation.task_types.base import TaskType
from evaluation.task_types.decision import Decision
from evaluation.task_types.preference import Preference
from evaluation.task_types.simulation import Simulation
from evaluation.task_types.verification import Verification

TASKS: dict[str, TaskType] = {
    "verification": Verification(),
    "simulation": Simulation(),
    "decision": Decision(),
    "preference": Preference(),
}
