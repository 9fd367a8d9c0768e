from ...models import Dataset
from ..confirming import RemovingCommand


class Command(RemovingCommand):
    help = "Remove a dataset from the site, with all its entries and stored files."
    model = Dataset
