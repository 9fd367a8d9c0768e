"""An organiser's Markdown as HTML that runs nothing and loads nothing."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

TOP_HEADING = 3  # the page has its own h1 and h2


class Renderer(RendererHTML):
    """Each method replaces how markdown-it writes the token of that name."""

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """A link, since loading an image would tell another host who reads the page."""
        image = tokens[idx]
        before = [token.type for token in tokens[:idx]]
        if before.count("link_open") > before.count("link_close"):  # a link cannot hold another
            return format_html("{}", image.content or "image")
        return format_html('<a href="{}">{}</a>', image.attrs["src"], image.content or image.attrs["src"])

    def table_open(self, *_: Any) -> str:
        return '<div class="scroll" tabindex="0" role="group" aria-label="Table"><table>'

    def table_close(self, *_: Any) -> str:
        return "</table></div>"


PARSER = MarkdownIt("js-default", {"html": False}, renderer_cls=Renderer)


@lru_cache(maxsize=32)
def as_html(text: str) -> SafeString:
    tokens = PARSER.parse(text)
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    highest = min((int(token.tag[1]) for token in headings), default=1)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) - highest + TOP_HEADING, 6)}"
    for token in tokens:
        # A column's alignment comes as a style, which the site's security policy forbids.
        if token.attrs.pop("style", "") == "text-align:right":
            token.attrs["class"] = "number"
    return mark_safe(PARSER.renderer.render(tokens, PARSER.options, {}))
