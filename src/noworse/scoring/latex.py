"""LaTeX as plain text. It is parsed and never evaluated, so `9^{9^{9^9}}` costs nothing."""

import re
from collections.abc import Iterable
from typing import Any

from pylatexenc import latexwalker, macrospec

# Stands for whatever could change a value in a way that is not worked out, such as a root.
UNKNOWN = "\ufffd"
_LONGEST_LINE = 5_000
_FRACTIONS = ("frac", "dfrac", "tfrac", "cfrac")
_BOXES = ("boxed", "fbox")
_FONTS = ("text", "textbf", "textit", "textrm", "mathrm", "mathbf", "mathit", "mbox", "underline")
_SYMBOLS = {
    **dict.fromkeys(("!", "left", "right", "displaystyle", "bf", "rm"), ""),
    **dict.fromkeys((",", ";", ":", " ", "quad", "qquad", "\\"), " "),
    **dict.fromkeys(("Rightarrow", "implies", "therefore"), ", so "),
    **{sign: sign for sign in "%$#&_"},
    "times": "×",
    "cdot": "×",
    "div": "÷",
    "approx": "≈",
    "circ": "°",
    "degree": "°",
    "euro": "€",
    "pounds": "£",
}
_GRAMMAR = macrospec.LatexContextDb()
_GRAMMAR.add_context_category(
    "numbers",
    macros=[macrospec.MacroSpec(name, "{{") for name in _FRACTIONS]
    + [macrospec.MacroSpec(name, "{") for name in (*_BOXES, *_FONTS)],
)
_GRAMMAR.set_unknown_macro_spec(macrospec.MacroSpec(""))
_DELIMITER = re.compile(r"\$\$|(?<!\\)\\[][()]|\\(?:begin|end)\{(?:align|equation|gather)\w*\*?\}")
# As in Pandoc: "$5 and $6" holds no formula.
_INLINE = re.compile(r"(?<![\\\w])\$(?=\S)((?:\\\$|[^$\n]){1,500}?)(?<![\s\\(-])\$(?!\d)")
_HAS_LATEX = re.compile(r"\\|[\d^]\{")


def without_latex(text: str) -> str:
    """A box becomes an `<answer>` tag."""
    text = _INLINE.sub(r"\1", _DELIMITER.sub("", text))
    text = re.sub(r"\{\s*\n([^\n{}]*)\n\s*\}", r"{\1}", text)
    return "\n".join(_line(line) if _HAS_LATEX.search(line) else line for line in text.splitlines())


def _line(line: str) -> str:
    if len(line) > _LONGEST_LINE:
        return UNKNOWN
    escaped = re.sub(r"(?<!\\)[%$]", r"\\\g<0>", line.replace("&=", "=").replace("~", " "))
    try:
        walker = latexwalker.LatexWalker(escaped, _GRAMMAR, tolerant_parsing=False)
        return _text(walker.get_latex_nodes()[0]).replace("^°", "°")
    except (latexwalker.LatexWalkerError, RecursionError):
        return UNKNOWN


def _text(nodes: Iterable[Any]) -> str:
    text = ""
    for node in nodes:
        piece = _piece(node)
        if isinstance(node, latexwalker.LatexGroupNode) and text.endswith(UNKNOWN):
            piece = f"({piece})"
        # The space keeps 2\frac12 from being 21/2.
        joins_digits = text[-1:].isdigit() and piece[:1].isdigit()
        text += f" {piece}" if joins_digits else piece
    return text


def _piece(node: Any) -> str:
    if isinstance(node, latexwalker.LatexCharsNode):
        return str(node.chars)
    if isinstance(node, latexwalker.LatexGroupNode):
        inner = _text(node.nodelist)
        return inner if re.fullmatch(r"-?\d+|[,.°]?", inner) else f"({inner})"
    return _macro(node) if isinstance(node, latexwalker.LatexMacroNode) else UNKNOWN


def _macro(node: Any) -> str:
    name = node.macroname
    given = node.nodeargd.argnlist if node.nodeargd else []
    parts = [_text(getattr(part, "nodelist", [part])) for part in given]
    if name in _FRACTIONS:
        fraction = "/".join(part.strip() for part in parts)
        return fraction if re.fullmatch(r"-?[\d,.]+/[\d,.]+", fraction) else UNKNOWN
    if name in _BOXES:
        return f"<answer>{''.join(parts)}</answer>"
    if name in _FONTS:
        return "".join(parts)
    return _SYMBOLS.get(name, UNKNOWN)
