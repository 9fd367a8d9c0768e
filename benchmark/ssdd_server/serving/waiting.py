"""Tells the database of the requests that wait in this process, so that no challenge closes without them."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from ..services import arrivals
from ..services.arrivals import Arrival

log = logging.getLogger(__name__)

PAUSE = timedelta(seconds=0.5)  # most requests are answered sooner, and so cost no query


class WaitingRequests:
    def __init__(self) -> None:
        self.requests: dict[object, Arrival] = {}
        self.reporter: threading.Thread | None = None

    @contextmanager
    def including(self, arrival: Arrival) -> Iterator[None]:
        if self.reporter is None:  # not earlier, because a thread does not survive gunicorn's fork
            self.reporter = threading.Thread(target=self.report_for_ever, daemon=True)
            self.reporter.start()
        self.requests[ticket := object()] = arrival
        try:
            yield
        finally:
            del self.requests[ticket]

    def report_for_ever(self) -> None:
        noted: list[int] = []
        while True:
            time.sleep(PAUSE.total_seconds())
            slow = [one for one in self.requests.copy().values() if one.time < timezone.now() - PAUSE]
            try:
                noted = arrivals.note_waiting(slow, noted)
            except DatabaseError as error:
                log.error("could not note the waiting requests", extra={"error": str(error)})
                connection.close()
            if not slow:
                connection.close()
