"""Markdown as GitHub renders it: cmark-gfm, and then a search of the text outside code."""

import re
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

LIVE = re.compile(r"@\w|#\d|GH-\d|://|www\.|:[\w+-]+:|\b[0-9a-f]{7,40}\b|\$|[!~&]\w", re.I | re.A)
OUR_TAGS = {
    *("h1", "h2", "h3", "p", "ul", "li", "blockquote", "strong", "code", "pre"),
    *("table", "thead", "tbody", "tr", "th", "td", "details", "summary"),
}


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text, self.outside_code, self._in_code = [], "", "", False
        options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._in_code |= tag == "code"

    def handle_endtag(self, tag):
        self._in_code &= tag != "code"

    def handle_comment(self, data):
        self.tags.append("comment")

    def handle_data(self, data):
        self.text += data
        self.outside_code += " " if self._in_code else data


def assert_inert(markdown):
    rendered = Rendered(markdown)
    assert set(rendered.tags) <= OUR_TAGS
    assert not LIVE.search(rendered.outside_code.replace("[!WARNING]", ""))
    return rendered
