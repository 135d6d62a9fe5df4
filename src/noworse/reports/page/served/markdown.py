"""An answer's Markdown as HTML, with none of its own tags and no request for an image."""

import re
from collections.abc import Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token


def markdown_html(text: str) -> str:
    return str(_MARKDOWN.render(text)).strip()


def has_markdown(text: str) -> bool:
    """More than paragraphs and line breaks."""
    return bool(re.search(r"<(?!/?p>|br>)", markdown_html(text)))


def _image(_: object, tokens: Sequence[Token], at: int, *rest: object) -> str:
    words = f"[image: {tokens[at].content} {tokens[at].attrs['src']}]"
    return f'<span class="faint">{escape(words)}</span>'


def _link(_: object, tokens: Sequence[Token], at: int, *rest: object) -> str:
    address = escape(str(tokens[at].attrs["href"]))
    return f'<a href="{address}" target="_blank" rel="noreferrer">'


def _cell(_: object, tokens: Sequence[Token], at: int, *rest: object) -> str:
    """Without its alignment, an inline style that the page's policy refuses."""
    return f"<{tokens[at].tag}>"


# This preset escapes HTML. A reference, such as `[1]: source`, would vanish from view.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("reference")
_MARKDOWN.add_render_rule("image", _image)
_MARKDOWN.add_render_rule("link_open", _link)
_MARKDOWN.add_render_rule("th_open", _cell)
_MARKDOWN.add_render_rule("td_open", _cell)
