"""The one route that a camera's token opens."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from labeling.api.images import OutcomeSerializer
from labeling.api.multipart import UploadParser, uploaded
from labeling.fields import validated
from labeling.ingest.arrivals import Status
from labeling.models import Source
from labeling.stations.live.receiving import receive_sent, source_with
from labeling.stations.record import MomentField


class CameraAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[AnonymousUser, Source]:
        if source := source_with(key):
            return AnonymousUser(), source
        raise AuthenticationFailed(_("The token is no source's, or has been revoked."))


class CameraScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class, name = CameraAuthentication, "sourceToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class SentSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(), required=False)
    captured_at = MomentField(
        default=None,
        help_text="Else from the file, or the time of arrival. With no offset, by the source's "
        "clock.",
    )


class ReceivedSerializer(serializers.Serializer):
    files = OutcomeSerializer(many=True)


class SendFramesView(APIView):
    authentication_classes = [CameraAuthentication]
    permission_classes = []
    parser_classes = [UploadParser]

    @extend_schema(
        request=SentSerializer, responses={200: ReceivedSerializer, 422: ReceivedSerializer}
    )
    def post(self, request: Request) -> Response:
        """Add frames to the token's source. The status is 422 if any was refused."""
        if not isinstance(request.auth, Source):
            raise NotAuthenticated
        with uploaded(request) as arrivals, timezone.override(request.auth.timezone):
            time = validated(SentSerializer, request.data)["captured_at"]
            outcomes = receive_sent(request.auth, arrivals, time)
        refused = any(each.status == Status.REFUSED for each in outcomes)
        data = ReceivedSerializer({"files": outcomes}).data
        return Response(
            data, status.HTTP_422_UNPROCESSABLE_ENTITY if refused else status.HTTP_200_OK
        )
