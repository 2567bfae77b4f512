"""Downloading a release."""

from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from labeling.api.base import ProjectView
from labeling.api.exports import ZipDownloadSerializer, download
from labeling.exchange.out.originals import fail_export
from labeling.fields import validated
from training import release


class ReleaseDownloadSerializer(release.ReleaseSerializer, ZipDownloadSerializer):
    pass


class DatasetView(ProjectView):
    @extend_schema(
        parameters=[ReleaseDownloadSerializer],
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, **_: Any) -> StreamingHttpResponse:
        """A zip to publish: one run's images, labels, groups, splits and votes, with a licence."""
        asked = validated(ReleaseDownloadSerializer, request.query_params)
        skips_unreadable = asked.pop("skip_unreadable")
        prepared = release.prepare(project=self.project, **asked)
        if skips_unreadable:
            stream = release.write(prepared)
        else:
            stream = release.write(prepared, complain=fail_export)
        return download(stream, "application/zip", f"{self.project.slug}-release.zip")
