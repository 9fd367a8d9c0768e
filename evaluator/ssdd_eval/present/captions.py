"""The sentences of a table's caption, as plain text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..metrics import Metric

SPREAD = "Each score is the mean over a method’s runs, ± their sample standard deviation."
MEASURED = (
    "Measured costs come from the benchmark’s server, which ran the model. "
    "Its times are per image, on one CPU thread."
)


def units(metrics: Iterable[Metric]) -> list[str]:
    return ["Scores are in percent."] if any(metric.unit == "fraction" for metric in metrics) else []


def provenance(reports: Sequence[Mapping[str, Any]]) -> str:
    """Which labels and protocol. Each report needs those two keys alone."""
    labels = sorted({report["labels"][:8] for report in reports})
    protocols = sorted({str(report["protocol"]) for report in reports})
    return f"Labels {listed(labels)}, protocol {listed(protocols)}."


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
