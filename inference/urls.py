from django.urls import path

from inference import api, views

in_project = [
    path("try/", views.try_picture, name="try"),
    path("images/<id:image_id>/explain/", views.explain, name="explain"),
]
api_in_project = [
    path("images/<id:image_id>/look-alikes/", api.LookAlikesView.as_view(), name="look-alikes"),
    path("images/<id:image_id>/explain/", api.ExplainImageView.as_view(), name="explain-image"),
    path("explain/", api.ExplainPictureView.as_view(), name="explain"),
    path("predict/", api.PredictView.as_view(), name="predict"),
    path("models/<model:model>/download/", api.DownloadView.as_view(), name="download-model"),
]
