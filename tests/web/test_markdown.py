"""A challenge's rules are text and safe markup."""

import pytest

from ssdd_server.web.markdown import as_html
from tests.web.pages import Tree


def rendered(text):
    tree = Tree()
    tree.feed(as_html(text))
    return tree.open[0]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "a <img src=x onerror=alert(1)> b",
        "[x](javascript:alert(1))",
        "[x](data:text/html,hello)",
        "![<b>x</b>](javascript:alert(1))",
    ],
)
def test_html_and_scripts_stay_text(text):
    document = rendered(text)
    assert ([element.tag for element in document.all()], document.text) == (["p"], text)


def test_an_image_becomes_a_link():
    document = rendered("![A <map>](https://example.org/a.png) [![Logo](b.png)](https://example.org/)")
    assert [(one.tag, one.attrs["href"], one.text) for one in document.one("p").all()] == [
        ("a", "https://example.org/a.png", "A <map>"),
        ("a", "https://example.org/", "Logo"),
    ]


def test_headings_fit_under_the_pages_own_and_tables_need_no_style():
    document = rendered("## Prizes\n### First\n\n| Place | Euros |\n| :-: | --: |\n| 1 | **500** |")
    assert (document.one("h3").text, document.one("h4").text) == ("Prizes", "First")
    assert document.one("table").rows() == [["1", "500"]]
    assert [cell.attrs for cell in document.all("td")] == [{}, {"class": "number"}]
