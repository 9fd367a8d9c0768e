"""`ssdd-server`: Django's command line, on this project's settings."""

import gc
import logging
import os
import sys


def use_settings() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "ssdd_server.settings"
    # Work is spread over processes; a BLAS thread pool in each would only fight for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.captureWarnings(True)


def main() -> None:
    use_settings()
    gc.disable()  # what is imported stays, so looking for garbage in it only slows the start
    try:
        import django
        from django.core.management import execute_from_command_line
    except ModuleNotFoundError:
        sys.exit('The server needs its extra. In a checkout, run: pip install ".[server]"')
    django.setup()
    gc.freeze()
    gc.enable()
    execute_from_command_line(["ssdd-server", *sys.argv[1:]])
