from django.urls import path

from .views import account, home, leaderboard, mine, result, submit

urlpatterns = [
    path("", home.home, name="home"),
    path("leaderboards/", leaderboard.default_board, name="boards"),
    path("leaderboards/<slug:dataset>/<slug:task>/", leaderboard.leaderboard, name="board"),
    path("submit/", submit.submit_form, name="submit"),
    path("samples/<slug:dataset>/<slug:task>.json", submit.sample, name="sample"),
    path("submissions/", mine.my_submissions, name="my_submissions"),
    path("submissions/<slug:id>/", result.result, name="submission"),
    path("submissions/<slug:id>/status/", result.status, name="submission_status"),
    path("accounts/tokens/", account.token_list, name="tokens"),
    path("accounts/tokens/<int:id>/revoke/", account.revoke_token, name="revoke_token"),
]
