from allauth.account.decorators import secure_admin_login
from django.contrib import admin

from . import accounts, challenges, datasets, reported, rescores, review, submissions, teams

__all__ = ["accounts", "challenges", "datasets", "reported", "rescores", "review", "submissions", "teams"]

admin.site.site_header = admin.site.site_title = "SSDD benchmark staff"
# The admin's own login form has no rate limit.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]
