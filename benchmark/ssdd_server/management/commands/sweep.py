from typing import Any

from ...serving import roles, startup
from ...serving.supervisor import supervise
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Take up jobs that Redis lost, finish re-scores and remove leftovers. `serve` runs one already."

    def run(self, **options: Any) -> None:
        startup.warm_up()
        supervise(roles.sweeper())
