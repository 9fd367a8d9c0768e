from django.db import models

from ssdd_eval import TASKS
from ssdd_eval.metrics import Metric


class Dataset(models.Model):
    name = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    synthetic = models.BooleanField(default=False)
    public_labels = models.BooleanField(default=False)
    secret_images = models.BooleanField(default=False)
    # A zip of what entrants need when the labels are hidden.
    downloads = models.FileField(max_length=255, blank=True, editable=False)
    downloads_size = models.PositiveBigIntegerField(default=0, editable=False)
    downloads_sha256 = models.CharField(max_length=64, blank=True, editable=False)
    challenge = models.ForeignKey(
        "Challenge", models.PROTECT, null=True, blank=True, editable=False, related_name="datasets"
    )
    is_final = models.BooleanField(default=False, editable=False)  # it is its challenge's private part

    class Meta:
        ordering = ["synthetic", "id"]  # the first is the site's default

    def __str__(self) -> str:
        return self.name


class RemovedDataset(models.Model):
    """Staff removed a dataset of this name, so a start of the site does not load it again."""

    name = models.SlugField(unique=True)

    def __str__(self) -> str:
        return self.name


class Image(models.Model):
    """A test image's pixels."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="images")
    name = models.CharField(max_length=255)
    file = models.FileField(max_length=255)
    sha256 = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_image_a_name")]

    def __str__(self) -> str:
        return self.name


class Snapshot(models.Model):
    """A dataset's labels and subsets as they were loaded. Its file never changes."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="snapshots")
    file = models.FileField(max_length=255)
    correction = models.CharField(max_length=300, blank=True)  # the operator's name for the change
    # The id, by name, of each test image that only the dataset's other snapshots have.
    withdrawn = models.JSONField(default=dict, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.dataset}, loaded {self.created_at:%Y-%m-%d %H:%M}"


class LabelVersion(models.Model):
    """All that a score depends on besides the predictions: labels, subsets and protocol."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="versions")
    task = models.CharField(max_length=10)
    number = models.PositiveIntegerField()  # counts from 1 on each board
    label_hash = models.CharField(max_length=64)
    content_hash = models.CharField(max_length=64)  # of labels and subsets
    protocol = models.PositiveIntegerField()
    subsets = models.JSONField()  # their names, "all" first

    def __str__(self) -> str:
        return f"v{self.number} (labels {self.label_hash[:8]}, protocol {self.protocol})"


class Board(models.Model):
    """One task of one dataset. It shows `version`, until every entry has been tried on `next_version`."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="boards")
    task = models.CharField(max_length=10)
    version = models.ForeignKey(LabelVersion, models.RESTRICT, related_name="+")
    next_version = models.ForeignKey(LabelVersion, models.RESTRICT, null=True, blank=True, related_name="+")
    # Labels that were loaded, and that wait until the board has moved to a new protocol.
    later_version = models.ForeignKey(LabelVersion, models.RESTRICT, null=True, blank=True, related_name="+")
    revision = models.PositiveBigIntegerField(default=0)  # rises whenever what the public sees may change
    metric_keys = models.JSONField(default=list, editable=False)  # of the metrics that its rows pack

    class Meta:
        ordering = ["dataset", "task"]
        constraints = [models.UniqueConstraint(fields=["dataset", "task"], name="one_board_a_task")]

    def __str__(self) -> str:
        return f"{self.dataset}/{self.task}"

    def get_absolute_url(self) -> str:
        return f"/leaderboards/{self.dataset.name}/{self.task}/"

    @property
    def newest_version(self) -> LabelVersion:
        """The newest that its entries are scored on."""
        return self.next_version or self.version

    @property
    def last_loaded_version(self) -> LabelVersion:
        return self.later_version or self.newest_version

    @property
    def ranking_metric(self) -> Metric:
        return TASKS[self.task].ranking_metric


class LooseFile(models.Model):
    """A stored file that nothing in the database owns. If a crash leaves one behind, the sweep removes it."""

    name = models.CharField(max_length=255, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name
