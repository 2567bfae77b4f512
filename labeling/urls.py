from django.urls import include, path

from labeling.views import (
    classes,
    grid,
    image,
    label,
    overview,
    projects,
    quality,
    review,
    settings,
)

in_project = [
    path("", overview.overview, name="project"),
    path("status/", overview.status, name="project-status"),
    path("jobs/<id:job_id>/<job_action:action>/", overview.job_action, name="job-action"),
    path("label/", label.label, name="label"),
    path("practice/", label.practice, name="practice"),
    path("review/", review.review, name="review"),
    path("feedback/", review.my_feedback, name="feedback"),
    path("quality/", quality.quality, name="quality"),
    path("withdrawals/", quality.withdrawals, name="withdrawals"),
    path(
        "withdrawals/<id:withdrawal_id>/restore/",
        quality.restore_answers,
        name="restore-withdrawal",
    ),
    path("images/", grid.grid, name="grid"),
    path("images/delete/", image.delete, name="delete-images"),
    path("images/<id:image_id>/", image.image, name="image"),
    path("images/<id:image_id>/pin/", image.pin, name="pin"),
    path("classes/", classes.classes, name="classes"),
    path("classes/<id:class_id>/", classes.change, name="class"),
    path("settings/", settings.settings, name="settings"),
    path("settings/deleted-images/", settings.let_in, name="deleted-images"),
    path("sources/<id:source_id>/", settings.source, name="source"),
    path("delete/", settings.delete, name="delete-project"),
]
urlpatterns = [
    path("", projects.project_list, name="projects"),
    path("demos/", projects.add_demos, name="add-demos"),
    path("projects/new/", projects.new_project, name="new-project"),
    path("projects/<project:slug>/", include(in_project)),
]
