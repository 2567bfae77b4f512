"""Parts of addresses. What they don't match is a plain 404, and never reaches a database."""

from collections.abc import Iterable

from django.urls import register_converter
from django.urls.converters import IntConverter, StringConverter

from labeling.files import Rendition
from labeling.imports import control as imports
from labeling.jobs.control import ACTIONS
from labeling.stations.charts import CHARTS
from labeling.stations.findings import FINDINGS


class ProjectSlug(StringConverter):
    regex = r"[-\w]+"


class Id(IntConverter):
    regex = "[0-9]{1,18}"


def one_of(words: Iterable[str]) -> type[StringConverter]:
    return type("OneOf", (StringConverter,), {"regex": "|".join(words)})


def register() -> None:
    register_converter(ProjectSlug, "project")
    register_converter(Id, "id")
    register_converter(one_of(Rendition), "rendition")
    register_converter(one_of(ACTIONS), "job_action")
    register_converter(one_of(imports.ACTIONS), "import_action")
    register_converter(one_of(FINDINGS), "table")
    register_converter(one_of(CHARTS), "chart")
