"""Two ways to answer a question with the best-matching sentence in documents/."""

import math
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

REFUSAL = "The documents do not say."
STOP_WORDS = re.compile(
    r"\b(a|am|an|and|any|are|at|be|by|can|do|does|for|from|get|have|how|i|if|in|is|it|long|m"
    r"|many|much|my|of|on|or|s|should|the|there|to|we|what|when|where|who|why|will|with|you)\b"
)
K1, B = 1.2, 0.75  # BM25's usual constants


def read_sentences() -> list[str]:
    sentences = []
    for path in sorted((Path(__file__).parent / "documents").glob("*.md")):
        text = re.sub(r"(?m)^#.*", "", path.read_text(encoding="utf-8"))
        # Undo line wraps. Chinese takes no space at the join.
        text = re.sub(r"(?<=[\u3000-\uffef])\n(?=[\u3000-\uffef])", "", text)
        sentences += re.split(r"(?<=[.?!])\s+|(?<=[。？！])", text)
    return [" ".join(sentence.split()) for sentence in sentences if sentence.strip()]


def characters(text: str) -> list[str]:
    """Runs of four characters in ASCII words, and of one or two in other scripts."""
    grams = []
    for run in re.findall(r"\w+", text.lower()):
        padded, sizes = (f" {run} ", [4]) if run.isascii() else (run, [1, 2])
        grams += [padded[i : i + n] for n in sizes for i in range(len(padded) - n + 1)]
    return grams


def words(text: str) -> list[str]:
    """Words without their common endings, stop words left out."""
    found = re.findall(r"\w+", STOP_WORDS.sub(" ", text.lower()))
    return [re.sub(r"(?<=\w{3})(ments?|ing|ed|es|al|e|s)$", "", word) for word in found]


class Index:
    """BM25 over sentences, with whatever terms `split` makes."""

    def __init__(self, split: Callable[[str], list[str]]) -> None:
        self.split = split
        self.counts = {sentence: Counter(split(sentence)) for sentence in read_sentences()}
        self.spread = Counter(term for counts in self.counts.values() for term in counts)
        self.mean_length = sum(sum(c.values()) for c in self.counts.values()) / len(self.counts)

    def weight(self, term: str) -> float:
        return math.log((len(self.counts) + 1) / (self.spread[term] + 0.5))

    def score(self, terms: list[str], sentence: str) -> float:
        counts = self.counts[sentence]
        damping = K1 * (1 - B + B * sum(counts.values()) / self.mean_length)
        return sum(self.weight(t) * counts[t] * (K1 + 1) / (counts[t] + damping) for t in terms)

    def answer(self, question: str) -> dict[str, object]:
        terms = sorted(set(self.split(question)))
        scores = {sentence: self.score(terms, sentence) for sentence in self.counts}
        top = sorted((s for s in scores if scores[s]), key=lambda s: -scores[s])[:3]
        # Refuse unless the best sentence matches a quarter of the question, by weight.
        found = top and scores[top[0]] >= 0.25 * sum(map(self.weight, terms))
        return {"answer": top[0] if found else REFUSAL, "context": top}


CHARACTERS, WORDS = Index(characters), Index(words)


def by_characters(question: str) -> dict[str, object]:
    return CHARACTERS.answer(question)


def by_words(question: str) -> dict[str, object]:
    return WORDS.answer(question)
