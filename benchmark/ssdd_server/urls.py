from django.contrib import admin
from django.urls import include, path

from .api.root import api
from .health import healthz
from .mail import reset_password

urlpatterns = [
    path("api/v1/", api.urls),
    path("healthz", healthz, name="healthz"),
    path("admin/", admin.site.urls),
    path("accounts/password/reset/", reset_password, name="account_reset_password"),
    path("accounts/", include("allauth.urls")),
    path("", include("ssdd_server.web.urls")),
]
