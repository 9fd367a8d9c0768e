"""Reading a page without a browser."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np

VOID = {"meta", "link", "img", "input", "br", "hr"}
ERRORS = ("missed", "false_alarms", "badly_placed", "duplicates")
AWKWARD_NAMES = ["<img src=x onerror=alert(1)>", "=1+1", "%_&\\{}", "舰船检测"]


@dataclass
class Element:
    tag: str
    attrs: dict
    children: list = field(default_factory=list)

    @property
    def text(self):
        return " ".join("".join(self._strings()).split())

    def all(self, tag=None, cls=None, **attrs):
        found = []
        for child in self.children:
            if isinstance(child, Element):
                has_class = cls is None or cls in child.attrs.get("class", "").split()
                if tag in (None, child.tag) and has_class and attrs.items() <= child.attrs.items():
                    found.append(child)
                found += child.all(tag, cls, **attrs)
        return found

    def one(self, tag=None, cls=None, **attrs):
        (found,) = self.all(tag, cls, **attrs)
        return found

    def rows(self):
        """The text of each cell of a table's body."""
        rows = self.one("tbody").all("tr")
        return [[cell.text for cell in row.children if isinstance(cell, Element)] for row in rows]

    def _strings(self):
        for child in self.children:
            yield from child._strings() if isinstance(child, Element) else [child]


class Tree(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", {})]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        self.open[-1].children.append(element)
        if tag not in VOID:
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag, f"</{tag}> on line {self.getpos()[0]} closes another element"

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(response, status=200):
    assert response.status_code == status, response
    tree = Tree()
    tree.feed(response.content.decode())
    (document,) = tree.open
    return document


def read(client, path, status=200, **query):
    return parse(client.get(path, query), status)


def percent(value):
    return "–" if value is None else f"{100 * value:.1f}"


def points(difference):
    return f"{100 * difference:+.1f}".replace("-", "−") if round(difference, 3) else "0.0"


def painted(path, width, height):
    """The pixels inside a path of level and upright steps, by the even-odd rule."""
    flips = np.zeros((height + 1, width + 1), bool)
    for command, first, second in re.findall(r"([Mhv])(-?\d+)(?: (\d+))?", path):
        if command == "M":
            x, y = int(first), int(second)
        else:
            x, y = (x + int(first), y) if command == "h" else (x, y + int(first))
        flips[y, x] ^= True
    return (flips.cumsum(axis=0).cumsum(axis=1) % 2)[:-1, :-1]


def image_errors(report, dataset, threshold=None):
    """Each image's counts by its name, at a score: by default the whole split's best-F1 one."""
    tallies = report.tallies(report.subsets["all"]["F1_threshold"] if threshold is None else threshold)
    return {
        name: {kind: int(counts[image]) for kind, counts in tallies.items()}
        for image, name in enumerate(dataset.test.names)
    }
