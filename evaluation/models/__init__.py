from evaluation.models import attribution, experiments, judges, ksat, recruiting, reports  # noqa: F401
from evaluation.models.answers import Answer, Participant, Participation
from evaluation.models.corpora import Corpus, Document
from evaluation.models.explanations import Condition, ExplanationSet, Item, PairList, Stimulus
from evaluation.models.jobs import Job
from evaluation.models.media import Asset
from evaluation.models.projects import AuditEntry, Membership, Project
from evaluation.models.studies import Amendment, Block, FrozenDesign, Study, Trial, TrialStimulus
from evaluation.models.training import Prediction, TrainedModel, Training

__all__ = [
    "Amendment",
    "Answer",
    "Asset",
    "AuditEntry",
    "Block",
    "Condition",
    "Corpus",
    "Document",
    "ExplanationSet",
    "FrozenDesign",
    "Item",
    "Job",
    "Membership",
    "PairList",
    "Participant",
    "Participation",
    "Prediction",
    "Project",
    "Stimulus",
    "Study",
    "TrainedModel",
    "Training",
    "Trial",
    "TrialStimulus",
]
