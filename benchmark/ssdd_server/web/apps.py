from django.apps import AppConfig


class WebConfig(AppConfig):
    name = "ssdd_server.web"
    verbose_name = "Pages"
