"""The job that ranks labels by how likely they are to be wrong, for the review queue."""

import math
from collections import Counter
from collections.abc import Iterator

from inference import vectors
from inference.models import Outfit
from labeling.jobs.run import Run
from labeling.models import Flag, Project
from labeling.review import flags, near_copies
from training import second_opinion
from training.examples import space_of, training_examples

# The model contradicts a label when it finds another class this many times as likely.
CONTRADICTION_ODDS = 10
# Without its own group, a class needs this many others, or the model can't know it.
MIN_OTHER_GROUPS = 3
# A probability this small counts as total doubt.
LEAST_CHANCE = 1e-5


def flag_labels(run: Run) -> None:
    project = run.project
    labels = flags.open_to_doubt(project)
    found = [flag for flag in _judge(project) if flag.image_id in labels]
    doubts = {flag.image_id: flag.priority for flag in found}
    reason = Flag.Reason.NEAR_COPY
    for pk, other in near_copies.conflicts(project, doubts):
        # It goes just ahead of the model's own flag. Many such pairs are close calls, not slips.
        priority = doubts[pk] + 0.001 if pk in doubts else flags.priority(reason, 0)
        found.append(
            Flag(project=project, image_id=pk, reason=reason, priority=priority, other_id=other)
        )
    flags.replace_found(project, labels, found)


def _judge(project: Project) -> Iterator[Flag]:
    """A flag for every training label, placed by how doubtful it is. Test labels get none."""
    backbone = Outfit.of(project).in_use
    examples = training_examples(project, backbone)
    classes = sorted(set(examples.labels))
    if len(classes) < 2:
        return
    matrix, space = vectors.as_needed(examples.image_ids, backbone), space_of(project, backbone)
    chances = second_opinion.chances(matrix, examples.labels, examples.groups, space)
    class_ids = dict(project.classes.values_list("key", "pk"))
    groups = Counter(key for key, _ in set(zip(examples.labels, examples.groups, strict=True)))
    for pk, key, row in zip(examples.image_ids, examples.labels, chances, strict=True):
        own, known = max(row[classes.index(key)], LEAST_CHANCE), groups[key] > MIN_OTHER_GROUPS
        contradicted = known and row.max() >= CONTRADICTION_ODDS * own
        reason = Flag.Reason.CONTRADICTED if contradicted else Flag.Reason.DOUBT
        # Rounded, so that a slight change of the model doesn't rewrite every row.
        doubt = round(math.log(own) / math.log(LEAST_CHANCE) * 200) / 200
        flag = Flag(
            project=project, image_id=pk, reason=reason, priority=flags.priority(reason, doubt)
        )
        if known:
            flag.label_id = class_ids[classes[row.argmax()]]
            flag.confidence = round(float(row.max()), 2)
        yield flag
