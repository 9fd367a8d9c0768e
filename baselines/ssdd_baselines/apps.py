from django.apps import AppConfig


class BaselinesConfig(AppConfig):
    name = "ssdd_baselines"

    def ready(self) -> None:
        from ssdd_server.signals import dataset_ready

        from .references import enter_references

        dataset_ready.connect(enter_references)
