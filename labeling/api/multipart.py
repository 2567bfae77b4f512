"""Receiving uploads without losing their folders or running out of file handles."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from django.core.files.uploadhandler import FileUploadHandler
from django.http import QueryDict
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser, DataAndFiles
from rest_framework.request import Request

from labeling.errors import RefusedError
from labeling.ingest.arrivals import Arrival

# Fields that carry one file about the others.
TABLE_FIELDS = ("split_table", "labels", "listing")


class _Spool(FileUploadHandler):
    """Writes each file to one scratch folder, and closes it."""

    def __init__(self) -> None:
        super().__init__()
        self.folder = tempfile.TemporaryDirectory(prefix="skysite-", ignore_cleanup_errors=True)
        self.arrivals: list[Arrival] = []
        self.tables: dict[str, Arrival] = {}

    def new_file(self, field_name: str, file_name: str, *args: Any, **kwargs: Any) -> None:
        if field_name not in ("files", *TABLE_FIELDS):
            raise MultiPartParserError(_("send the pictures in the field “files”"))
        self._field_name = field_name
        name = field_name if field_name in TABLE_FIELDS else str(len(self.arrivals))
        place = Path(self.folder.name, name)
        self._arrival, self._file = Arrival(file_name, place), place.open("wb")

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._file.write(raw_data)

    def file_complete(self, file_size: int) -> None:
        self._file.close()
        if self._field_name in TABLE_FIELDS:
            self.tables[self._field_name] = self._arrival
        else:
            self.arrivals.append(self._arrival)


class _KeepPaths(MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str:
        """The name is only ever data, so its folders can stay."""
        return file_name


class UploadParser(BaseParser):
    media_type = "multipart/form-data"

    def parse(
        self,
        stream: Any,
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        assert parser_context is not None
        request, spool = parser_context["request"], _Spool()
        request.spool = spool
        try:
            return DataAndFiles(*_KeepPaths(request.META, stream, [spool], "utf-8").parse())
        except MultiPartParserError as error:
            raise ParseError(
                _("The upload can't be read: %(cause)s.") % {"cause": error}
            ) from error


@contextmanager
def uploaded(request: Request) -> Iterator[list[Arrival]]:
    """The request's files. Browsers alter some file names, so `paths` may name them."""
    fields, spool = cast(QueryDict, request.data), vars(request).get("spool")
    if not spool or not spool.arrivals:
        raise RefusedError(_("No files came. Send them as multipart, in the field “files”."))
    with spool.folder:
        paths = fields.getlist("paths") or [arrival.path for arrival in spool.arrivals]
        if len(paths) != len(spool.arrivals):
            raise RefusedError(_("Give as many paths as files, or none."))
        named = zip(paths, spool.arrivals, strict=True)
        yield [Arrival(path, each.file, found="/" in path) for path, each in named]


@contextmanager
def one_upload(request: Request) -> Iterator[Arrival]:
    with uploaded(request) as arrivals:
        if len(arrivals) > 1:
            raise RefusedError(_("Send one file at a time."))
        yield arrivals[0]


def has_files(request: Request) -> bool:
    fields, spool = request.data, vars(request).get("spool")
    return bool(isinstance(fields, QueryDict) and spool and spool.arrivals)


def get_table(request: Request, field_name: str) -> Arrival | None:
    """Return the file sent in one of TABLE_FIELDS. Read it before `uploaded` exits."""
    fields, spool = request.data, vars(request).get("spool")
    return spool.tables.get(field_name) if isinstance(fields, QueryDict) and spool else None
