from django.urls import path

from skysite.operations import api, views
from skysite.operations.metrics import metrics

urlpatterns = [
    path("metrics", metrics, name="metrics"),
    path("operations/", views.operations, name="operations"),
    path("operations/jobs/<id:job_id>/retry/", views.retry_job, name="retry-job"),
    path("operations/images/retry/", views.retry_images, name="retry-images"),
    path("operations/log/", views.log, name="actions"),
]
api_routes = [
    path("operations/", api.OperationsView.as_view(), name="operations"),
    path("operations/jobs/<id:job_id>/retry/", api.RetryJobView.as_view(), name="retry-job"),
    path("operations/images/retry/", api.RetryImagesView.as_view(), name="retry-images"),
    path("operations/log/", api.ActionsView.as_view(), name="actions"),
]
