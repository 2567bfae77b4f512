"""Listing and uploading images, and fetching their files."""

from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import Any

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.utils.timezone import now as timezone_now
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import files
from labeling.api.base import ProjectView
from labeling.api.cards import CardSerializer
from labeling.api.multipart import UploadParser, get_table, has_files, uploaded
from labeling.browse.filters import FilterSerializer, read_filters
from labeling.browse.pages import page_of
from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.exchange.label_files import check_size
from labeling.fields import validated
from labeling.files import Rendition
from labeling.formats.errors import FormatError
from labeling.imports.options import SPLIT_HELP
from labeling.imports.uploads import Upload
from labeling.ingest.arrivals import FRAGMENT, Arrival, Status
from labeling.ingest.sources import source_and_zone
from labeling.ingest.thinning import seconds_in
from labeling.models import Role
from labeling.splits.supplied import AUTO, SPLIT_CHOICES, SplitMethod
from labeling.splits.tables import read_split_table

SPLIT_TABLE_HELP = "A table with `path` and `split` columns, which is kept as the split."


class OriginSerializer(serializers.Serializer):
    source = serializers.CharField(default="", allow_blank=True)  # type: ignore[assignment]
    timezone = serializers.CharField(default="", allow_blank=True)
    every = serializers.CharField(
        default="", allow_blank=True, help_text="Keep one frame for each 10m or the like."
    )
    began = serializers.DateTimeField(
        default=timezone_now, help_text="From the first reply, for an upload in several requests."
    )
    split = serializers.ChoiceField(SPLIT_CHOICES, default=AUTO, help_text=SPLIT_HELP)
    split_table = serializers.FileField(required=False, help_text=SPLIT_TABLE_HELP)


class UploadSerializer(OriginSerializer):
    files = serializers.ListField(child=serializers.FileField())
    paths = serializers.ListField(child=serializers.CharField(), required=False)


class PlanSerializer(OriginSerializer):
    listing = serializers.FileField(help_text="UTF-8 text with each file's path on a line.")
    files = serializers.ListField(
        child=serializers.FileField(),
        required=False,
        help_text="The first 64 KB of some of the files, for those whose time is in the header.",
    )
    paths = serializers.ListField(child=serializers.CharField(), required=False)


class SplitReportSerializer(serializers.Serializer):
    method = serializers.ChoiceField(SplitMethod.choices)
    train = serializers.IntegerField(help_text="Images that the upload added to this side.")
    test = serializers.IntegerField()
    unlisted = serializers.IntegerField(help_text="Images that a supplied split gave no side.")
    conflicts = serializers.IntegerField(help_text="Files that were already on the other side.")
    unmatched_rows = serializers.IntegerField(help_text="Rows of the table that name no file.")
    shared_days = serializers.IntegerField(help_text="Supplied test days with training images.")
    near_duplicates = serializers.IntegerField(
        help_text="Supplied test images that have a near-duplicate on the training side."
    )
    examples = serializers.ListField(child=serializers.CharField(), help_text="Some of those.")
    ignored_directory = serializers.BooleanField(help_text="A train or test directory lay alone.")


class OutcomeSerializer(serializers.Serializer):
    path = serializers.CharField()
    status = serializers.ChoiceField(Status.choices)
    id = serializers.IntegerField(source="image_id", allow_null=True)
    reason = serializers.CharField()


class UploadReportSerializer(serializers.Serializer):
    began = serializers.DateTimeField()
    report = serializers.IntegerField(
        source="report.pk", help_text="The id under which `imports/` lists this upload."
    )
    split = SplitReportSerializer(source="report.preview.split")


class OutcomesSerializer(UploadReportSerializer):
    files = OutcomeSerializer(many=True)


class PageSerializer(serializers.Serializer):
    images = CardSerializer(many=True)
    next = serializers.CharField(allow_null=True, help_text="The next page's `cursor`.")


class ImagesView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}
    parser_classes = [UploadParser]

    @extend_schema(
        operation_id="images_list", parameters=[FilterSerializer], responses=PageSerializer
    )
    def get(self, request: Request, **kwargs: Any) -> Response:
        """A page of the images that match the filters."""
        finder = ClassFinder(self.project)
        page = page_of(self.viewer, read_filters(request.query_params, finder), finder)
        return Response(PageSerializer(page).data)

    @extend_schema(request=UploadSerializer, responses=OutcomesSerializer)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Add pictures, archives, videos or radar volumes. One that is refused stops no other."""
        with uploaded(request) as arrivals:
            upload = _read_upload(self, request)
            report, outcomes = upload.add_files(arrivals)
        reply = {"files": outcomes, "began": upload.began, "report": report}
        return Response(OutcomesSerializer(reply).data)


class UploadPlanView(ProjectView):
    parser_classes = [UploadParser]

    @extend_schema(request=PlanSerializer, responses=UploadReportSerializer)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Decide the split of an upload in several requests, which then send this `began`."""
        with ExitStack() as stack:
            samples = stack.enter_context(uploaded(request)) if has_files(request) else []
            paths = _read_listing(get_table(request, "listing"))
            upload = _read_upload(self, request)
            report = upload.plan(paths, samples)
        return Response(UploadReportSerializer({"began": upload.began, "report": report}).data)


def _read_upload(view: ProjectView, request: Request) -> Upload:
    origin, table = validated(OriginSerializer, request.data), get_table(request, "split_table")
    every = seconds_in(origin["every"]) if origin["every"] else None
    split_table = read_split_table(table) if table else None
    source, zone = source_and_zone(view.project, name=origin["source"], timezone=origin["timezone"])
    began = min(origin["began"], timezone_now())
    return Upload(view.project, view.user, began, source, zone, every, origin["split"], split_table)


def _read_listing(listing: Arrival | None) -> list[str]:
    if listing is None:
        raise RefusedError(
            _("Send the upload's paths, one to a line, in the file field “listing”.")
        )
    check_size(listing.size)
    with listing.open() as file:
        text = file.read().decode("utf-8-sig", errors="replace")
    return list(filter(None, text.replace("\r\n", "\n").replace("\0", "").split("\n")))


class ImageFileView(ProjectView):
    roles = {"GET": Role.ANNOTATOR}

    @extend_schema(operation_id="image_file", responses={(200, "image/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, image_id: int, rendition: str, **kwargs: Any) -> FileResponse:
        """An image as `thumbnail`, `view` (up to 2,048 px), `full`, or its `original` bytes.

        Only `original` has metadata. For annotators it is `full`, as an attachment.
        """
        is_redacted = rendition == Rendition.ORIGINAL and not self.viewer.reviews
        served = Rendition.FULL if is_redacted else Rendition(rendition)
        image = get_object_or_404(self.project.images, pk=image_id)
        keeping = "private, max-age=31536000, immutable"
        try:
            try:
                file, media_type = files.open_rendition(self.project, image, served)
            except files.OutOfReachError as error:
                if rendition in (Rendition.ORIGINAL, Rendition.THUMBNAIL):
                    message = _("The original of %(path)s was left in place, and can't be reached.")
                    raise Http404(message % {"path": image.path}) from error
                file, media_type = files.open_rendition(self.project, image, Rendition.THUMBNAIL)
                keeping = "no-store"
        except (FileNotFoundError, FormatError) as error:
            message = _("The stored file of %(path)s is missing or damaged. Upload it again.")
            raise Http404(message % {"path": image.path}) from error
        name = "".join(filter(str.isprintable, PurePosixPath(image.path).name))
        if is_redacted and not files.serves_as(image, served):
            name += ".jpg"
        else:
            name = FRAGMENT.sub("" if image.volume else r"\g<0>.jpg", name)
        response = FileResponse(
            file,
            content_type=media_type,
            as_attachment=rendition == Rendition.ORIGINAL,
            filename=name,
        )
        # Should a browser ever take an upload for a page, that page can do nothing.
        response["Content-Security-Policy"] = (
            "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; sandbox"
        )
        response["Cache-Control"] = keeping
        return response
