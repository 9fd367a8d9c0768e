from typing import Any

from ...locks import set_up_lock
from ...models import Dataset
from ...services import exposure, loading
from ..confirming import ConfirmingCommand, find


class Command(ConfirmingCommand):
    help = "Show the hidden test labels of a dataset, or of a finished challenge, to everyone."

    def run(self, **options: Any) -> None:
        with set_up_lock():
            dataset = find(Dataset, options["name"])
            if not dataset.public_labels:
                self.stdout.write(
                    f"Everyone will see the test labels of {dataset}, and its images unless they are secret."
                )
                for warning in exposure.publishing_warnings(dataset):
                    self.stdout.write(warning)
                self.stop_unless(options["yes"])
                loading.publish_labels(dataset)
        self.stdout.write(f"The labels of {dataset} are public.")
