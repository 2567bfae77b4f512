from training.models.acceptance import Acceptance, AcceptedClass, ProposalCount
from training.models.curves import LearningCurve
from training.models.evaluations import Evaluation
from training.models.runs import Schedule, TrainingRun
from training.models.scorecards import KeptTests, Scorecard

__all__ = [
    "Acceptance",
    "AcceptedClass",
    "Evaluation",
    "KeptTests",
    "LearningCurve",
    "ProposalCount",
    "Schedule",
    "Scorecard",
    "TrainingRun",
]
