from django.urls import include, path

from labeling.api import (
    annotations,
    classes,
    details,
    exports,
    images,
    jobs,
    projects,
    queue,
    sources,
    undo,
)

in_project = [
    path("", projects.ProjectDetailView.as_view(), name="project"),
    path("images/", images.ImagesView.as_view(), name="images"),
    path(
        "images/<id:image_id>/<rendition:rendition>/",
        images.ImageFileView.as_view(),
        name="image-file",
    ),
    path("images/delete/", details.DeleteImagesView.as_view(), name="delete-images"),
    path("images/<id:image_id>/", details.ImageView.as_view(), name="image"),
    path("images/<id:image_id>/pin/", details.PinView.as_view(), name="pin"),
    path("deleted-images/", details.DeletedImagesView.as_view(), name="deleted-images"),
    path("classes/", classes.ClassesView.as_view(), name="classes"),
    path("classes/<id:class_id>/", classes.ClassView.as_view(), name="class"),
    path("classes/<id:class_id>/merge/", classes.MergeView.as_view(), name="merge-class"),
    path("classes/<id:class_id>/retire/", classes.RetireView.as_view(), name="retire-class"),
    path("classes/<id:class_id>/restore/", classes.RestoreView.as_view(), name="restore-class"),
    path("guide/", classes.GuideView.as_view(), name="guide"),
    path("sources/", sources.SourcesView.as_view(), name="sources"),
    path("sources/<id:source_id>/", sources.SourceView.as_view(), name="source"),
    path("hold/", queue.HoldView.as_view(), name="hold"),
    path("undo/", undo.UndoView.as_view(), name="undo"),
    path("queue-again/", undo.QueueAgainView.as_view(), name="queue-again"),
    path("next/", queue.NextView.as_view(), name="next"),
    path("release/", queue.ReleaseView.as_view(), name="release"),
    path("annotations/", annotations.AnnotationsView.as_view(), name="annotations"),
    path("export/", exports.ExportView.as_view(), name="export"),
    path("jobs/", jobs.JobsView.as_view(), name="jobs"),
    path("jobs/<id:job_id>/<job_action:action>/", jobs.JobActionView.as_view(), name="job-action"),
]
urlpatterns = [
    path("schemes/", projects.SchemesView.as_view(), name="schemes"),
    path("demos/", projects.DemosView.as_view(), name="demos"),
    path("projects/", projects.ProjectsView.as_view(), name="projects"),
    path("projects/<project:slug>/", include(in_project)),
]
