from django.urls import path

from .views import (
    about,
    account,
    compare,
    dataset,
    explorer,
    leaderboard,
    my_submissions,
    owning,
    reported,
    result,
    submit,
    table,
)

BOARD = "leaderboards/<slug:dataset>/<slug:task>/"
ENTRY = "submissions/<slug:id>/"

urlpatterns = [
    path("", about.home, name="home"),
    path("rules/", about.rules, name="rules"),
    path("leaderboards/", leaderboard.default_board, name="boards"),
    path(BOARD, leaderboard.leaderboard, name="board"),
    path(BOARD + "export.<slug:format>", leaderboard.export, name="board_export"),
    path(BOARD + "reported/", reported.reported, name="reported"),
    path("datasets/", dataset.default_dataset, name="datasets"),
    path("datasets/<slug:dataset>/", dataset.overview, name="dataset"),
    path("datasets/<slug:dataset>/browse/", dataset.browse, name="browse"),
    path("datasets/<slug:dataset>/images/<slug:sha256>", dataset.image, name="image"),
    path("submit/", submit.submit_form, name="submit"),
    path("samples/<slug:dataset>/<slug:task>.<slug:suffix>", submit.sample, name="sample"),
    path("submissions/", my_submissions.my_submissions, name="my_submissions"),
    path(ENTRY, result.result, name="submission"),
    path(ENTRY + "status/", result.status, name="submission_status"),
    path(ENTRY + "badge.svg", result.badge, name="badge"),
    path(ENTRY + "images/", explorer.explorer, name="explorer"),
    path(ENTRY + "edit/", owning.edit, name="edit_submission"),
    path(ENTRY + "publish/", owning.publish, name="publish_submission"),
    path(ENTRY + "download/", owning.download, name="download_submission"),
    path(ENTRY + "delete/", owning.delete, name="delete_submission"),
    path("compare/", compare.compare, name="compare"),
    path("compare/images/", compare.compare_images, name="compare_images"),
    path("table/", table.table, name="table"),
    path("table/export.<slug:format>", table.export, name="table_export"),
    path("table/<slug:figure>/", table.figure_page, name="table_figure"),
    path("table/<slug:figure>.<slug:format>", table.figure_download, name="table_figure_download"),
    path("accounts/tokens/", account.token_list, name="tokens"),
    path("accounts/tokens/<int:id>/revoke/", account.revoke_token, name="revoke_token"),
    path("accounts/data/", account.account_data, name="account_data"),
    path("accounts/data/export/", account.export_account, name="export_account"),
    path("accounts/delete/", account.delete_account, name="delete_account"),
]
