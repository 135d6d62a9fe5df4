"""Parting what a model says from its reasoning, by the markers of each family of models."""

import re

from noworse.records.answers import REASONING_END, REASONING_START

_MARKERS = (
    rf"(?P<start>{REASONING_START})|(?P<end>{REASONING_END})"
    r"|(?P<wrapper><\|(?:(?:START|END)_RESPONSE|(?:begin|end)_of_(?:box|solution))\|>)"
)
_MARKER = re.compile(_MARKERS)
_SIGNS = ("<", "THINK]", "◁", "assistant", "analysis")
_IN_JSON = r'(?<=[{\[,:])\s*+"(?:[^"\\]|\\.)*+"(?=\s*+[,:}\]])'
_IN_BACKTICKS = r"(?<!`)`[<\[◁][^`\s]{1,30}`"
_MARKER_OR_DATA = re.compile(f"{_IN_JSON}|{_IN_BACKTICKS}|{_MARKERS}")
_IN_A_SENTENCE = re.compile(r"(?<=\w )\S{1,30}[ ,.]")
_END_TOKENS = (
    *("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|end|>", "<|return|>", "<eos>"),
    *("<|endoftext|>", "<|end_of_text|>", "<end_of_turn>", "<turn|>", "<|END_OF_TURN_TOKEN|>"),
    "<\uff5cend▁of▁sentence\uff5c>",
)


def has_marker(text: str) -> bool:
    """The signs spare most replies the slower search."""
    return any(sign in text for sign in _SIGNS) and bool(
        _MARKER.search(text) or text.endswith(_END_TOKENS)
    )


def spoken_parts(text: str) -> tuple[list[str], bool]:
    """The stretches outside the reasoning, and whether that came to an end."""
    text = _without_end_tokens(text)
    if not has_marker(text):
        return [text], True
    markers = [found for found in _MARKER_OR_DATA.finditer(text) if found.lastgroup]
    last_end = max((found.start() for found in markers if found["end"]), default=-1)
    parts, at, is_commentary = [""], 0, False
    open_tags: list[str] = []
    for found in markers:
        if not open_tags:
            parts[-1] += text[at : found.start()]
        at, tag = found.end(), found[0].replace("/", "").lower()
        if found["start"]:
            if not open_tags and at > last_end and _IN_A_SENTENCE.match(text, found.start()):
                parts[-1] += found[0]  # as in "skip the <think> tag"
            elif tag not in open_tags:
                open_tags.append(tag)
        elif found["end"] and tag in open_tags[1:]:
            open_tags.remove(tag)
        elif found["end"]:
            # Some chat templates open the reasoning themselves, so an end is enough.
            # A channel of gpt-oss may also follow a preamble or a call, which are no reasoning.
            if open_tags or is_commentary or " to=functions." in parts[-1]:
                parts.append("")
            else:
                parts = [""]
            open_tags, is_commentary = [], "commentary" in tag
    if not open_tags:
        parts[-1] += text[at:]
    return list(filter(None, map(_without_end_tokens, parts))), not open_tags


def _without_end_tokens(text: str) -> str:
    tokens = _END_TOKENS if "<s>" in text else (*_END_TOKENS, "</s>")  # HTML has that one too
    end = len(text := text.strip())
    while text.endswith(tokens, 0, end):
        end = text.rindex("<", 0, end)
        while end and text[end - 1].isspace():
            end -= 1
    return text[:end]
