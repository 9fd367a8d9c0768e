"""A run's log as an SVG: one small chart for each part of the loss, and for each held-out AP."""

WIDTH, HEIGHT = 240, 190
LEFT, RIGHT, TOP, BOTTOM = 50, 225, 30, 160
ACROSS = 4  # charts in a row
CLOCKS = ("step", "seconds", "cpu_seconds")


def plot(log: list[dict[str, float]]) -> str:
    names = [name for name in max(log, key=len) if name not in CLOCKS]
    rows = -(-len(names) // ACROSS)
    charts = (
        f'<g transform="translate({index % ACROSS * WIDTH} {index // ACROSS * HEIGHT})">'
        f"{_chart(name, log)}</g>\n"
        for index, name in enumerate(names)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {ACROSS * WIDTH} {rows * HEIGHT}" '
        'font-family="sans-serif" font-size="11" text-anchor="end">\n'
        f'<rect width="100%" height="100%" fill="white"/>\n{"".join(charts)}</svg>\n'
    )


def _chart(name: str, log: list[dict[str, float]]) -> str:
    values = {row["step"]: row[name] for row in log if name in row}
    low, high, last_step = min(0, *values.values()), max(values.values()), log[-1]["step"]
    points = [
        (
            LEFT + (RIGHT - LEFT) * step / last_step,
            BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low or 1),
        )
        for step, value in values.items()
    ]
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    title = f"{name.replace('_', ' ')}: {list(values.values())[-1]:.3g}"
    return (
        f'<text x="{LEFT}" y="18" text-anchor="start" font-weight="bold">{title}</text>'
        f'<path d="M{LEFT},{TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="grey"/>'
        f'<text x="{LEFT - 5}" y="{TOP + 8}">{high:.3g}</text>'
        f'<text x="{LEFT - 5}" y="{BOTTOM}">{low:.3g}</text>'
        f'<text x="{RIGHT}" y="{BOTTOM + 16}">step {last_step}</text>'
        f'<polyline points="{line}" fill="none" stroke="#1f6feb" stroke-width="1.5"/>'
    )
