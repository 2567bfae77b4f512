from django.apps import AppConfig
from django.urls import register_converter
from django.utils.translation import gettext_lazy as _

from labeling.jobs.kinds import JobKind, Queue, register

# Topics that this app announces.
VECTORS = "vectors"
# The model in charge is another version, and, for CHARGE, not just a newer live one.
MODEL = "model"
CHARGE = "charge"
# A newer live model, which isn't in charge.
LIVE_MODEL = "live-model"
NEW_MODELS = "new-models"
# The live model is to sit on another backbone.
BACKBONE = "backbone"
# What was worked out with a source's old region has been dropped.
REFRAMED = "reframed"

FRESH = "fresh"
EMBED = "embed"
SUGGEST = "suggest"
CLASSIFY = "classify"
SKETCH = "sketch"
# The kinds of errand.
TRY = "try"
EXPLAIN = "explain"
PACK = "pack"


class InferenceConfig(AppConfig):
    name = "inference"

    def ready(self) -> None:
        from inference.models import LIVE, NUMBER
        from labeling.browse import sorts
        from labeling.converters import one_of
        from labeling.jobs.revisions import CLASSES, FRAMES, IMAGES, REGIONS

        register_converter(one_of([LIVE, NUMBER]), "model")
        register(
            JobKind(
                EMBED,
                _("Reading new images"),
                Queue.BULK,
                "inference.embedding.embed_missing",
                follows=(IMAGES, BACKBONE, REGIONS),
                helper="inference.embedding.assist",
                warm_up="inference.loading.warm_up",
            )
        )
        register(
            JobKind(
                FRESH,
                _("Classifying live frames"),
                Queue.QUICK,
                "inference.fresh.classify_newest",
                follows=(FRAMES,),
                warm_up="inference.fresh.warm_up",
            )
        )
        register(
            JobKind(
                SKETCH,
                _("Indexing similar images"),
                Queue.BULK,
                "inference.sketches.file_blocks",
                follows=(VECTORS,),
                unhurried=True,
            )
        )
        for key, title, queue, work, follows in (
            (
                SUGGEST,
                _("Refreshing suggestions"),
                Queue.BULK,
                "prelabel.suggest_all",
                (MODEL, LIVE_MODEL, CLASSES),
            ),
            (
                CLASSIFY,
                _("Classifying images"),
                Queue.BULK,
                "classifying.classify_missing",
                (CHARGE, IMAGES, CLASSES, REFRAMED),
            ),
            (TRY, _("Classifying a picture"), Queue.QUICK, "trials.answer_all", (TRY,)),
            (EXPLAIN, _("Explaining a picture"), Queue.BULK, "explaining.answer_all", (EXPLAIN,)),
            (PACK, _("Packing a model"), Queue.BULK, "packages.answer_all", (PACK,)),
        ):
            register(JobKind(key, title, queue, f"inference.{work}", follows))
        similar = sorts.imported("inference.similar.by_similarity")
        sorts.register(sorts.Sort("similar", _("Most similar first"), similar, True))
