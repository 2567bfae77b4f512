"""Judging a project's models on its labels as they are now. This runs in the web process too."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inference import registry
from inference.models import ModelVersion
from labeling.classes import ClassFinder
from labeling.exposures import record_exposures
from labeling.models import Project, Source
from labeling.visibility import Viewer
from training.judging import reports, scorecards, scores
from training.judging.assessment import Assessment, assess_sheet
from training.judging.sheets import Sheet
from training.models import KeptTests, Scorecard
from training.scoring_sets import MOST_SCORED, ScoringSet, load_held_out_set, load_test_set

MANY_LABELS = 20_000


@dataclass(frozen=True)
class Standing:
    """A model's row in the comparison of all. The scores are None where it can't be compared."""

    version: ModelVersion
    card: Scorecard
    in_charge: bool
    accuracy: scores.Score | None = None
    macro_f1: scores.Score | None = None
    calibration_error: float | None = None
    assessment: Assessment | None = None


def held_out_of(version: ModelVersion) -> Source | None:
    return Source.objects.filter(
        pk__in=version.project.runs.filter(version=version).values("held_out")
    ).first()


def keep_tests(project: Project, tests: ScoringSet) -> None:
    """For the job that follows each label. Among very many labels, a page can't look for them."""
    kept = KeptTests.objects.filter(project=project)
    if not project.verdicts.all()[MANY_LABELS:].exists():
        if kept.exists():
            kept.delete()
    elif kept.values_list("examples", flat=True).first() != tests.to_json():
        KeptTests(project=project, examples=tests.to_json()).save()


class Bench:
    def __init__(self, project: Project, tests: ScoringSet | None = None) -> None:
        """Unless it is given the test labels, they may lag a little in a large project."""
        self.project, self.finder, self._given = project, ClassFinder(project), tests
        self.classes = self.finder.in_use()

    @cached_property
    def tests(self) -> ScoringSet:
        if self._given is not None:
            return self._given
        if kept := KeptTests.objects.filter(project=self.project).first():
            return ScoringSet.from_json(kept.examples)
        return load_test_set(self.project).sample(MOST_SCORED)

    def get_scoring_set(self, version: ModelVersion, *, held_out: bool = False) -> ScoringSet:
        """Return the test labels, or those of the source that the model's run held out."""
        return load_held_out_set(self.project, held_out_of(version)) if held_out else self.tests

    def sheet(self, version: ModelVersion, tests: ScoringSet | None = None) -> Sheet:
        return scorecards.sheet_of(scorecards.card_of(version), tests or self.tests, self.finder)

    def assess(self, sheet: Sheet, tests: ScoringSet) -> Assessment:
        return assess_sheet(
            self.project, sheet, tests, self.finder, is_test_side=tests is self.tests
        )

    def report(
        self, viewer: Viewer, version: ModelVersion, *, held_out: bool = False
    ) -> reports.Report | None:
        tests = self.get_scoring_set(version, held_out=held_out)
        if not (sheet := self.sheet(version, tests)):
            return None
        sources = dict(self.project.sources.values_list("pk", "name"))
        found = reports.report(
            sheet, self.assess(sheet, tests), self.finder, sources, set(tests.relabelled_ids)
        )
        record_exposures(self.project, viewer.user, [each.image_id for each in found.mistakes])
        return found

    def duel(self, challenger: ModelVersion, holder: ModelVersion) -> scores.Duel | None:
        ours = self.sheet(challenger)
        theirs = self.sheet(holder).among(ours.image_ids)
        ours = ours.among(theirs.image_ids)
        return scores.duel(ours.truth, ours.guesses, theirs.guesses, ours.groups) if ours else None

    def standings(self) -> list[Standing]:
        """Every model on the test images that all of them have answered."""
        holder, models = registry.in_charge(self.project), registry.offered(self.project)
        cards = {each: scorecards.card_of(each) for each in models}
        sheets = {
            each: scorecards.sheet_of(cards[each], self.tests, self.finder) for each in models
        }
        # One that has answered few, such as a loaded model that learnt from most, would leave
        # the others little to be compared on.
        most = max(map(len, sheets.values()), default=0)
        fit = {each: sheet for each, sheet in sheets.items() if 2 * len(sheet) > most}
        shared = np.array(self.tests.image_ids)
        for sheet in fit.values():
            shared = sheet.among(shared).image_ids
        rows, assessment = [], None
        for each in models:
            row = Standing(each, cards[each], holder is not None and each.address == holder.address)
            if each in fit and (sheet := fit[each].among(shared)):
                error = reports.calibration_error(reports.reliability(sheet))
                assessment = assessment or self.assess(sheet, self.tests)
                row = replace(
                    row,
                    accuracy=sheet.accuracy,
                    macro_f1=sheet.macro_f1,
                    calibration_error=error,
                    assessment=assessment,
                )
            rows.append(row)
        return rows
