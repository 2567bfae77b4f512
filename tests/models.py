"""Recipes' models that tests make quickly, in their own process."""

from dataclasses import asdict

import numpy as np

from inference import registry
from inference.apps import NEW_MODELS
from labeling.jobs import revisions
from tests import pictures
from training.fitting.fit import fit
from training.fitting.task import Task
from training.recipes import RECIPES

CLASSES = sorted(pictures.COLOURS)
# The least that a row of a run needs.
RUN = {
    "recipe": "pca-knn",
    "settings": {},
    "examples": [],
    "left_out": [],
    "label_count": 0,
    "validation_count": 0,
}


def design_of(key, **settings):
    return RECIPES[key].design_for(settings)


def task_for(design, draw=pictures.pixels, count=30, weights_dir=None, **more):
    """Pictures of the classes in turn. The last fifth is for validation."""
    targets = np.arange(count) % len(CLASSES)
    steps = design.blueprint.preprocessing
    pixels = np.stack([steps.apply(draw(1000 + n, CLASSES[t])) for n, t in enumerate(targets)])
    return Task(CLASSES, pixels, targets, np.arange(count) >= count * 0.8, 0, weights_dir, **more)


def add_model(project, calls=None, recipe="pca-svm", **settings):
    """`calls` gives the colours that the model takes for another."""
    design = design_of(recipe, **({"side": 8} if recipe == "pca-svm" else {}) | settings)
    network = fit(design, task_for(design))
    classes = [(calls or {}).get(key, key) for key in CLASSES]
    facts = {"blueprint": asdict(network.blueprint), "classes": classes, "label_count": 30}
    with registry.adding(project, network.to_bytes(), recipe=recipe, **facts) as version:
        revisions.announce(project, NEW_MODELS)
    return version


def add_poor_model(project):
    return add_model(project, {"red": "green", "green": "red"})


def add_acceptance(project, user):
    """Add a proposal of auto-accept to a project that has too few test labels for a real one."""
    counts = {"test_labels": 0, "waiting": 0, "last_vector_id": 0, "largest_group": 0}
    acceptance = project.acceptances.create(
        version=registry.live(project), by=user, precision=0.95, buried=0.2, protected=[], **counts
    )
    for label in project.classes.all():
        zeros = dict.fromkeys(("tested", "wrong", "images", "seen", "seen_lost"), 0)
        acceptance.classes.create(label=label, sequence=[], obstacle="precision", more=63, **zeros)
    return acceptance
