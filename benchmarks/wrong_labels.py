"""Change a twentieth of a set's labels at random, and see where the review queue puts them."""

import random
from statistics import mean

from benchmarks import folds, sets
from benchmarks.folds import Fold

SEEDS = 10
CHANGED = 0.05
FIRST = 0.2


def trial(fold: Fold, seed: int) -> float:
    """The share of the changed labels that are among the queue's first fifth of all labels."""
    from django.contrib.auth.models import User

    from labeling.browse.filters import read_filters
    from labeling.browse.pages import page_of
    from labeling.classes import ClassFinder
    from labeling.models import Role
    from labeling.queue.answers import Answer, record
    from labeling.visibility import Viewer

    project, truth, rng = fold.project, fold.training, random.Random(seed)
    classes = sorted(set(truth.values()), key=lambda label: label.key)
    changed = {
        pk: rng.choice([label for label in classes if label != truth[pk]])
        for pk in rng.sample(sorted(truth), round(CHANGED * len(truth)))
    }
    user, _ = User.objects.get_or_create(username="reviewer")
    record(
        project=project, user=user, answers=[Answer(*each) for each in (truth | changed).items()]
    )
    folds.run("train", project.slug, "--set", "backbone=auto")
    finder = ClassFinder(project)
    filters = read_filters({"reason": "any", "limit": round(FIRST * len(truth))}, finder)
    first = {
        card.id for card in page_of(Viewer(project, user, Role.REVIEWER), filters, finder).images
    }
    return mean(pk in first for pk in changed)


def main() -> None:
    parser = sets.parser(__doc__, usual=["clouds"])
    folds.add_vectors_option(parser)
    args = parser.parse_args()
    print("| Set | Found | By seed | Backbone |\n|---|---|---|---|")
    with folds.site_in_process():
        from inference.models import Outfit

        for name, images in sets.chosen(args).items():
            # No image is in this fold, so there is no test side.
            fold = folds.open_fold(images, -1, args.vectors)
            found = [trial(fold, seed) for seed in range(SEEDS)]
            spread = f"{min(found):.3f} to {max(found):.3f}"
            print(f"| {name} | {mean(found):.3f} | {spread} | {Outfit.of(fold.project)} |")


if __name__ == "__main__":
    main()
