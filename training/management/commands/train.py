from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from typing import Any

from inference import charge, registry
from inference.apps import CLASSIFY, SUGGEST
from inference.models import LIVE, ModelVersion
from labeling.errors import RefusedError
from labeling.ingest.sources import find_source
from labeling.jobs.control import run_now
from labeling.management.base import find_project, name_and_value, progress_bar, run_with_bar
from labeling.models import Job, Project, Source
from training.apps import CURVE, DOUBT, EXAMINE, TRAIN, UPGRADE
from training.evaluation.results import EvaluationResult
from training.evaluation.stored_images import evaluate_held_out, summarise_scorecard
from training.judging.bench import held_out_of
from training.judging.promotion import describe
from training.judging.scorecards import card_of
from training.management.base import ModelCommand
from training.models import TrainingRun
from training.pinning import pin
from training.recipes import RECIPES
from training.runs import control, orders

SCORES = (
    "{prefix} {0.accuracy:.3f} (95% interval {0.accuracy_interval[0]:.3f} to "
    "{0.accuracy_interval[1]:.3f}) on {0.count} {labels} in {0.groups} groups. "
    "Macro-F1 {0.macro_f1:.3f} ({0.macro_f1_interval[0]:.3f} to {0.macro_f1_interval[1]:.3f})."
)


class Command(ModelCommand):
    help = "Train a model, score it, and refresh the suggestions. It returns when all is done."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--recipe", choices=[LIVE, *RECIPES], default=LIVE)
        which.add_argument("--repeat", type=int, metavar="RUN", help="repeat an earlier run")
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            type=name_and_value,
            metavar="NAME=VALUE",
            help="such as epochs=20 for a recipe, or backbone=accurate for the live model",
        )
        parser.add_argument("--hold-out", metavar="SOURCE", help="score on it, but don't learn it")
        parser.add_argument(
            "--promote", action="store_true", help="put the model in charge whatever its score"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["project"])
        settings = dict(options["set"])
        if options["repeat"] is not None and (settings or options["hold_out"]):
            raise RefusedError("--repeat takes the earlier run's settings, and no others.")
        held_out = find_source(project, options["hold_out"]) if options["hold_out"] else None
        if options["recipe"] == LIVE and options["repeat"] is None:
            if settings:
                pin(project=project, choice=settings)
                run_with_bar(project, UPGRADE)
            version = self.fit_live(project)
        else:
            version = self._see_through(self._start(project, options, settings))
        run_with_bar(project, EXAMINE)
        if options["promote"] and version.address != registry.find(project, None).address:
            charge.appoint(version=version, reason=charge.Reason.CHOSEN)
        for kind in (SUGGEST, CLASSIFY, *([DOUBT, CURVE] if version.is_live else [])):
            run_with_bar(project, kind)
        self._report(registry.find(project, version.address), held_out)

    def _start(
        self, project: Project, options: dict[str, Any], settings: dict[str, str]
    ) -> TrainingRun:
        if (number := options["repeat"]) is not None:
            earlier = project.runs.filter(pk=number).first()
            if earlier is None:
                raise RefusedError(f"“{project.slug}” has no run {number}.")
            return control.repeat(run=earlier, by=None)
        order = orders.check(
            project, recipe=options["recipe"], settings=settings, held_out=options["hold_out"]
        )
        started = control.start(project=project, order=order, by=None, promote=options["promote"])
        if not started.new:
            self.say(f"The labels and settings are those of run {started.run.pk}.")
        return started.run

    def _see_through(self, run: TrainingRun) -> ModelVersion:
        project = run.project
        row = control.runs_of(project).filter(pk=run.pk)
        with progress_bar(desc=f"Run {run.pk}", unit="") as bar:

            def report(_job: Job) -> None:
                now = row.get()
                bar.total = now.total or None
                bar.set_postfix_str(now.get_state_display(), refresh=False)
                bar.update(now.done - bar.n)

            if ahead := project.runs.filter(state__in=run.ACTIVE, pk__lt=run.pk).first():
                self.say(f"Run {ahead.pk} comes first. It can be cancelled on the Models page.")
            try:
                if run.active:
                    run_now(project, TRAIN, report, enough=lambda: not row.get().active)
            except KeyboardInterrupt:
                # One that a person or a schedule started on the site is theirs to cancel.
                if not (run.by or run.scheduled):
                    control.cancel(run=run)
                raise
        run = row.get()
        if run.version is None:
            raise RefusedError(run.message or f"Run {run.pk} was cancelled.")
        self.say(f"Run {run.pk} is done. {control.left_out_note(run)}".strip())
        self.catch_up(project)
        return run.version

    def _report(self, version: ModelVersion, held_out: Source | None) -> None:
        below = f", on the {version.backbone} backbone" if version.backbone else ""
        self.say(f"Model {version.number} has learnt from {version.label_count} labels{below}.")
        self._report_score(lambda: summarise_scorecard(version), "blind test labels")
        if source := held_out or held_out_of(version):
            evaluate = partial(evaluate_held_out, version, source, lambda count: None)
            self._report_score(evaluate, "labels of the held-out source")
        if outcome := describe(card_of(version)):
            self.say(outcome)
        if not (registry.find(version.project, None).is_live and version.is_live):
            self.report_activation(version.project)

    def _report_score(self, evaluate: Callable[[], EvaluationResult], labels: str) -> None:
        try:
            result = evaluate()
        except RefusedError as error:
            self.say(f"There is no score on {labels}. {error}")
            return
        prefix = "Provisional accuracy" if result.provisional else "Accuracy"
        summary = SCORES.format(result, prefix=prefix, labels=labels)
        self.say("\n".join([summary, *result.notes]))
