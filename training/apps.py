from django.apps import AppConfig
from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy as _

from inference.apps import BACKBONE, LIVE_MODEL, MODEL, NEW_MODELS, VECTORS
from labeling.jobs.kinds import JobKind, Queue, register

REFIT = "refit"
DOUBT = "doubt"
AUTO_ACCEPT = "auto-accept"
AUTO_WATCH = "auto-watch"
CURVE = "curve"
UPGRADE = "upgrade"
TRAIN = "train"
EXAMINE = "examine"
RETRAIN = "retrain"
EVALUATE = "evaluate"
# Topics that this app announces.
OUTFIT = "outfit"
SCORES = "scores"
RUNS = "runs"
SCHEDULES = "schedules"
ACCEPTANCES = "acceptances"
EVALUATIONS = "evaluations"


class TrainingConfig(AppConfig):
    name = "training"

    def ready(self) -> None:
        from labeling.jobs.revisions import CLASSES, LABELS, RULES, SPLIT, STRATEGY, SUGGESTIONS
        from labeling.stations.comparison import SCORERS

        SCORERS.append(
            lambda project: import_string("training.judging.by_source.accuracies")(project)
        )

        register(
            JobKind(
                key=REFIT,
                title=_("Learning from the labels"),
                queue=Queue.QUICK,
                work="training.live.refit",
                follows=(LABELS, CLASSES, RULES, STRATEGY, VECTORS, BACKBONE, SPLIT),
                warm_up="training.learners.warm_up",
            )
        )
        register(
            JobKind(
                key=UPGRADE,
                title=_("Preparing the accurate backbone, in idle time"),
                queue=Queue.TRAINING,
                work="training.upgrading.upgrade",
                follows=(OUTFIT, BACKBONE),
                idle=True,
                helper="training.upgrading.assist",
            )
        )
        register(
            JobKind(
                key=CURVE,
                title=_("Drawing the learning curve"),
                queue=Queue.BULK,
                work="training.learning_curve.draw",
                follows=(LABELS, RULES, MODEL, LIVE_MODEL, CLASSES, SPLIT),
                unhurried=True,
            )
        )
        register(
            JobKind(
                key=DOUBT,
                title=_("Looking for wrong labels"),
                queue=Queue.BULK,
                work="training.doubts.flag_labels",
                follows=(LABELS, CLASSES, VECTORS, BACKBONE),
                unhurried=True,
            )
        )
        register(
            JobKind(
                key=AUTO_ACCEPT,
                title=_("Accepting confident suggestions"),
                queue=Queue.BULK,
                work="training.auto.verdicts.give_all",
                follows=(ACCEPTANCES,),
            )
        )
        register(
            JobKind(
                key=AUTO_WATCH,
                title=_("Checking automatic labels"),
                queue=Queue.BULK,
                work="training.auto.watch.check_all",
                follows=(LABELS, CLASSES, SUGGESTIONS, SPLIT),
                unhurried=True,
            )
        )
        register(
            JobKind(
                key=TRAIN,
                title=_("Training a recipe"),
                queue=Queue.TRAINING,
                work="training.runs.supervisor.train_waiting",
                follows=(RUNS,),
            )
        )
        register(
            JobKind(
                key=EXAMINE,
                title=_("Scoring the models"),
                queue=Queue.BULK,
                work="training.judging.examiner.examine_all",
                follows=(NEW_MODELS, MODEL, SCORES, LABELS, CLASSES, RULES, VECTORS, SPLIT),
                unhurried=True,
                hurried_by=(NEW_MODELS,),
            )
        )
        register(
            JobKind(
                key=EVALUATE,
                title=_("Evaluating a model"),
                queue=Queue.TRAINING,
                work="training.evaluation.requests.run_waiting_evaluations",
                follows=(EVALUATIONS,),
            )
        )
        register(
            JobKind(
                key=RETRAIN,
                title=_("Starting scheduled runs"),
                queue=Queue.BULK,
                work="training.runs.schedules.start_due",
                follows=(SCHEDULES, LABELS, NEW_MODELS),
                unhurried=True,
                hurried_by=(SCHEDULES,),
                due="training.runs.schedules.due",
            )
        )
