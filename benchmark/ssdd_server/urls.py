from django.contrib import admin
from django.urls import include, path

from .api.root import api
from .health import healthz
from .mail import reset_mail_sent, reset_password
from .web.views.signup import SignUp, confirm_address

urlpatterns = [
    path("api/v1/", api.urls),
    path("healthz", healthz, name="healthz"),
    path("admin/", admin.site.urls),
    path("accounts/password/reset/", reset_password, name="account_reset_password"),
    path("accounts/password/reset/done/", reset_mail_sent, name="account_reset_password_done"),
    path("accounts/signup/", SignUp.as_view(), name="account_signup"),
    path("accounts/confirm-email/", confirm_address, name="account_email_verification_sent"),
    path("accounts/", include("allauth.urls")),
    path("", include("ssdd_server.web.urls")),
]
