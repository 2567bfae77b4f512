from labeling.models.alerts import Alert, AlertRule, Delivery
from labeling.models.annotations import Annotation, Exposure, Pin, Undo, Verdict, Withdrawal
from labeling.models.classes import LabelClass
from labeling.models.images import DaySpan, Group, Image, OtherPath, Side, Source, Tombstone
from labeling.models.imports import Import, ReportPart
from labeling.models.jobs import Job, Revision
from labeling.models.projects import Membership, Project, Role, Strategy, Tally
from labeling.models.queue import Loan, Slot, Suggestion
from labeling.models.review import Agreement, Feedback, Flag
from labeling.models.stations import Day, SeenFile, SurveyRule
from labeling.models.workers import Worker

# The largest number that a database's id column holds.
MAX_ID = 2**63 - 1
# Longer lists of ids are split, to stay within the databases' limits on parameters.
MAX_IDS_PER_QUERY = 5000

__all__ = [
    "MAX_ID",
    "MAX_IDS_PER_QUERY",
    "Agreement",
    "Alert",
    "AlertRule",
    "Annotation",
    "Day",
    "DaySpan",
    "Delivery",
    "Exposure",
    "Feedback",
    "Flag",
    "Group",
    "Image",
    "Import",
    "Job",
    "LabelClass",
    "Loan",
    "Membership",
    "OtherPath",
    "Pin",
    "Project",
    "ReportPart",
    "Revision",
    "Role",
    "SeenFile",
    "Side",
    "Slot",
    "Source",
    "Strategy",
    "Suggestion",
    "SurveyRule",
    "Tally",
    "Tombstone",
    "Undo",
    "Verdict",
    "Withdrawal",
    "Worker",
]
