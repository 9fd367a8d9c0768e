from ...models import Challenge
from ..confirming import RemovingCommand


class Command(RemovingCommand):
    help = "Remove a challenge from the site, with all its entries and stored files."
    model = Challenge
