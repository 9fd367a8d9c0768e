from django.contrib import admin
from django.urls import include, path

from .api.root import api
from .health import healthz

urlpatterns = [
    path("api/v1/", api.urls),
    path("healthz", healthz, name="healthz"),
    path("admin/", admin.site.urls),
    path("accounts/", include("allauth.urls")),
    path("", include("ssdd_server.web.urls")),
]
