"""What the evaluator raises when its input is wrong."""


class SSDDError(Exception):
    """A problem with the user's input. The message is complete, and is shown as it stands."""


class DatasetError(SSDDError):
    """The dataset is missing, damaged, or lacks what was asked of it."""


class Refusal(SSDDError):
    """The prediction file cannot be scored."""


class NoDetections(Refusal):
    """The prediction file is empty."""


class TooLarge(Refusal):
    """The prediction file is past the size limit."""
