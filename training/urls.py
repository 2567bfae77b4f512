from django.urls import path, register_converter

from labeling.converters import one_of
from training.api import evaluations as evaluations_api
from training.api import models as models_api
from training.api import runs as runs_api
from training.api.backbone import BackboneView
from training.api.release import DatasetView
from training.api.status import ModelView
from training.api.thresholds import ThresholdView
from training.auto import api as auto_api
from training.auto import views as auto
from training.runs.control import ACTIONS
from training.views import evaluations, models, release, runs, thresholds

register_converter(one_of(ACTIONS), "run_action")

in_project = [
    path("models/", models.models, name="models"),
    path("models/train/", runs.train, name="train"),
    path("models/load/", models.load, name="load-model"),
    path("models/backbone/", models.backbone, name="backbone"),
    path("models/roll-back/", models.roll_back, name="roll-back"),
    path("models/<model:model>/", models.model, name="model"),
    path("models/<model:model>/images/", models.cell, name="cell"),
    path("models/<model:model>/promote/", models.promote, name="promote"),
    path("models/<model:model>/delete/", models.delete, name="delete-model"),
    path("models/<model:model>/evaluate/", evaluations.start_evaluation, name="evaluate"),
    path("evaluations/<id:evaluation_id>/", evaluations.show_evaluation, name="evaluation"),
    path(
        "evaluations/<id:evaluation_id>/delete/",
        evaluations.delete_evaluation,
        name="delete-evaluation",
    ),
    path("runs/<id:run_id>/", runs.run, name="run"),
    path("runs/<id:run_id>/<run_action:run_action>/", runs.act, name="run-action"),
    path("publish/", release.release, name="dataset"),
    path("schedules/<id:schedule_id>/delete/", runs.unschedule, name="unschedule"),
    path("classes/<id:class_id>/threshold/", thresholds.threshold, name="threshold"),
    path("auto-accept/", auto.auto_accept, name="auto-accept"),
    path("auto-accept/<id:acceptance_id>/", auto.decide, name="acceptance"),
]
api = [path("recipes/", runs_api.RecipesView.as_view(), name="recipes")]
api_in_project = [
    path(route, view.as_view(), name=name)
    for name, route, view in (
        ("model", "model/", ModelView),
        ("models", "models/", models_api.ModelsView),
        ("backbone", "models/backbone/", BackboneView),
        ("roll-back", "models/roll-back/", models_api.RollBackView),
        ("appointments", "models/history/", models_api.AppointmentsView),
        ("one-model", "models/<model:model>/", models_api.OneModelView),
        ("cell", "models/<model:model>/images/", models_api.CellView),
        ("promote", "models/<model:model>/promote/", models_api.PromoteView),
        (
            "model-evaluation",
            "models/<model:model>/evaluation/",
            evaluations_api.ModelEvaluationView,
        ),
        ("evaluations", "evaluations/", evaluations_api.EvaluationsView),
        ("evaluation", "evaluations/<id:evaluation_id>/", evaluations_api.EvaluationView),
        ("runs", "runs/", runs_api.RunsView),
        ("run", "runs/<id:run_id>/", runs_api.RunView),
        ("frozen", "runs/<id:run_id>/labels/", runs_api.FrozenView),
        ("run-action", "runs/<id:run_id>/<run_action:run_action>/", runs_api.RunActionView),
        ("dataset", "dataset/", DatasetView),
        ("schedules", "schedules/", runs_api.SchedulesView),
        ("schedule", "schedules/<id:schedule_id>/", runs_api.ScheduleView),
        ("threshold", "classes/<id:class_id>/threshold/", ThresholdView),
        ("auto-accept", "auto-accept/", auto_api.AcceptancesView),
        ("apply", "auto-accept/<id:acceptance_id>/apply/", auto_api.ApplyView),
        ("withdraw", "auto-accept/<id:acceptance_id>/withdraw/", auto_api.WithdrawView),
    )
]
