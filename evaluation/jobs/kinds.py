from dataclasses import dataclass

# Each queue, and how many jobs the embedded server runs from it at once. Training has its
# own, so that hours of it never delay short work.
QUEUES = {"default": 2, "training": 1}


@dataclass(frozen=True)
class JobKind:
    function: str
    queue: str = "default"


JOB_KINDS = {
    "train": JobKind("evaluation.training.crossfit.run_training", queue="training"),
    "experiment": JobKind("evaluation.training.experiments.jobs.run", queue="training"),
    "ksat": JobKind("evaluation.training.ksat.jobs.run", queue="training"),
    "attribution": JobKind("evaluation.training.attribution.run_attribution", queue="training"),
    "report": JobKind("evaluation.reports.prepared.run"),
    "rehearse": JobKind("evaluation.workflows.rehearsal.run_rehearsal"),
}
