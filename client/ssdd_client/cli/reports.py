"""Reports and comparisons as tables that fit 80 columns."""

from pathlib import Path
from typing import Any

import click

from .output import interval, percent, print_table, print_warning, printable

METRIC_TABLES = (
    ("AP", "AP_ci", "AP50", "AP75", "APS", "APM", "APL"),
    ("APS_ssdd", "APM_ssdd", "APL_ssdd", "AP50_voc07"),
    ("AR1", "AR10", "AR100", "ARS", "ARM", "ARL"),
    ("precision", "recall", "F1", "F1_threshold"),
)
ERRORS = ("hits", "duplicates", "badly_placed", "false_alarms", "missed")


def metric_cell(metrics: dict[str, Any], key: str) -> str:
    value = metrics.get(key)
    if key == "F1_threshold" and value is not None:
        return f"{value:.4g}"
    return interval(value) if key == "AP_ci" else percent(value)


def metric_columns(rows: list[dict[str, Any]], keys: tuple[str, ...]) -> dict[str, list[str]]:
    return {
        "95% interval" if key == "AP_ci" else key: [metric_cell(row, key) for row in rows] for key in keys
    }


def print_report(report: dict[str, Any]) -> None:
    click.echo(
        f"{report['dataset']}, {report['task']}: {report['detections']:,} detections. Scores in percent."
    )
    _print_reading(report)
    subsets = list(report["subsets"])
    tables = [metric_columns(list(report["subsets"].values()), keys) for keys in METRIC_TABLES]
    tables.append({key: [str(report["errors"][subset][key]) for subset in subsets] for key in ERRORS})
    for columns in tables:
        click.echo()
        print_table({"subset": subsets} | columns, left=["subset"])


def print_comparison(comparison: dict[str, Any], file_a: Path, file_b: Path) -> None:
    for key, file in (("a", file_a), ("b", file_b)):
        click.echo(f"{key.upper()}: {click.format_filename(file)}")
        _print_reading(comparison[key])
    rows = list(comparison["subsets"].values())
    columns = {
        "subset": list(comparison["subsets"]),
        "AP of A": [percent(row["AP_a"]) for row in rows],
        "AP of B": [percent(row["AP_b"]) for row in rows],
        "A - B": [percent(row["difference"], "+") for row in rows],
        "95% interval": [interval(row["difference_ci"], "+") for row in rows],
        "verdict": [_verdict(row) for row in rows],
    }
    click.echo()
    print_table(columns, left=["subset", "verdict"])


def _verdict(row: dict[str, Any]) -> str:
    if not row["significant"]:
        return "cannot tell"
    return "A is better" if row["difference_ci"][0] > 0 else "B is better"


def _print_reading(report: dict[str, Any]) -> None:
    click.echo(f"Read as: {printable(report['read_as'])}")
    for warning in report["warnings"]:
        print_warning(f"Warning: {warning}")
