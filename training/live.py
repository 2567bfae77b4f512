"""The job that keeps the live model, its score and the queue's order in step with the labels."""

import hashlib

from inference import lessons, ordering, recall, registry
from inference.head import Floats, Head
from inference.models import ModelVersion, Outfit
from labeling.jobs import pacing, revisions
from labeling.jobs.run import Run
from labeling.models import Project
from training import learners, upgrading
from training.apps import SCORES
from training.examples import Examples, training_examples
from training.judging import bench, scorecards
from training.scoring_sets import MOST_SCORED, ScoringSet, load_test_set


def refit(run: Run) -> None:
    pacing.let_imports_finish(run)
    project, outfit = run.project, Outfit.of(run.project)
    backbone = outfit.in_use
    learner = learners.of(project.uid, backbone, outfit.framing)
    examples = training_examples(project, backbone)
    with learners.urgent:
        _follow(project, outfit, learner, examples)
    learner.renew(project, examples)
    upgrading.note_labels(project, len(examples.labels))


def _follow(
    project: Project, outfit: Outfit, learner: learners.Learner, examples: Examples
) -> None:
    version, backbone = registry.live(project), outfit.in_use
    trained_on, count = lessons.pack(examples.image_ids, examples.labels), len(examples.labels)
    fingerprint = hashlib.sha256(f"{backbone} {outfit.framing} ".encode() + trained_on).hexdigest()
    head = None
    if len(set(examples.labels)) >= 2 and not (version and version.fingerprint == fingerprint):
        head = learner.learn(project, examples)
        tests, chances = _answer_tests(project, head, outfit.framing)
        with registry.publishing(project, head, trained_on, count, fingerprint) as version:
            _score(version, tests, chances)
    elif version:
        head = registry.head_of(version)
        _score(version, *_answer_tests(project, head, outfit.framing))
    labels = dict(zip(examples.image_ids, examples.labels, strict=True))
    ordering.reorder(project, head.backbone if head else backbone, head, labels)


def _answer_tests(project: Project, head: Head, framing: int) -> tuple[ScoringSet, Floats]:
    tests = load_test_set(project, head.backbone).sample(MOST_SCORED)
    bench.keep_tests(project, tests)
    return tests, recall.judge(
        head, tests.image_ids, recall.memory(project.uid, head, framing)
    ).chances


def _score(version: ModelVersion, tests: ScoringSet, chances: Floats) -> None:
    """Keep its answers on the blind test labels, and tell the queue how many more to ask for."""
    card = scorecards.card_of(version)
    earlier = scorecards.live_cards(version)
    # Every live version is as fast as the last on its backbone.
    vars(card).update(
        earlier.exclude(milliseconds=None).values("milliseconds", "device").last() or {}
    )
    scorecards.fill(card, tests.image_ids, chances)
    score = scorecards.note_accuracy(card, tests)
    margin = (score.high - score.low) / 2 if score else 0.5
    Project.objects.filter(pk=version.project_id).update(score_margin=margin)
    if registry.trained(version.project).exists():
        # The other models may have been compared with it before it had answered.
        revisions.announce_alone(version.project, SCORES)
