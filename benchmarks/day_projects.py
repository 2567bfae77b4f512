"""Many short-lived projects of the same timed frames, each with its own split and labels."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.folds import run

if TYPE_CHECKING:
    from labeling.models import Project


class ProjectFactory:
    """Ingests and trains as the commands do, but embeds each file only once for all projects."""

    def __init__(self, classes: Sequence[str], zone: str) -> None:
        self._options = ["--classes", ",".join(classes), "--source", "camera", "--timezone", zone]
        self._vectors: dict[str, bytes] = {}

    def create_project(self, *imports: Sequence[Path], options: Sequence[object] = ()) -> "Project":
        """Run `skysite ingest` on each list of files, in the order given."""
        from labeling.models import Project

        name = uuid.uuid4().hex
        for files in imports:
            run("ingest", name, *files, *self._options, *options)
        return Project.objects.get(slug=name)

    def train(self, project: "Project", labels: Mapping[str, str]) -> None:
        """Import `labels`, which are class keys by path, and fit the live model."""
        from inference import vectors
        from inference.apps import EMBED
        from inference.backbone.parts import FAST
        from labeling.classes import ClassFinder
        from labeling.exchange.attaching import import_labels
        from labeling.jobs.control import run_now
        from training.apps import REFIT

        finder, images = ClassFinder(project), list(project.images.all())
        labelled = [(e.pk, finder.find(labels[e.path])) for e in images if e.path in labels]
        import_labels(project=project, labels=labelled)
        if known := [each for each in images if each.sha256 in self._vectors]:
            matrix = vectors.stack(self._vectors[each.sha256] for each in known)
            vectors.save(project, [each.pk for each in known], matrix)
        if len(known) < len(images):
            run_now(project, EMBED)
            rows = vectors.of(project, FAST).values_list("image__sha256", "data")
            self._vectors |= {sha256: bytes(data) for sha256, data in rows}
        run_now(project, REFIT)
