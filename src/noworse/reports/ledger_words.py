"""What a result says of the ledger: acceptances, the pin, the set and predictions."""

from collections.abc import Iterator

from noworse.records.results import Candidate, Findings, Reading
from noworse.records.wording import amount, counted, listed, quoted
from noworse.reports.pin_words import pin_lines


def reading_words(reading: Reading) -> str:
    """`agent 9 against rag 10, of 16: inconclusive`"""
    metrics = list(dict.fromkeys(score.metric for score in reading.scores))
    parts = []
    for metric in metrics:
        baseline, *others = (score for score in reading.scores if score.metric == metric)
        candidates = listed(f"{score.arm} {amount(score.right)}" for score in others)
        scores = (
            f"{candidates + ' against ' if others else ''}{baseline.arm} {amount(baseline.right)}, "
            f"of {baseline.scored:,}"
        )
        parts.append(f"{metric}, {scores}" if len(metrics) > 1 else scores)
    return f"{'; '.join(parts)}: {reading.verdict}"


def accepted_words(candidate: Candidate) -> str:
    return (
        f"{candidate.name} is accepted on purpose, so it does not fail the run: "
        f"{quoted(candidate.accepted or '', 200)}"
    )


def record_lines(findings: Findings) -> Iterator[str]:
    yield from (accepted_words(c) for c in findings.candidates if c.accepted)
    yield from pin_lines(findings)
    if record := findings.set:
        version = f"version {record.version}" if record.version else ""
        if record.fresh:
            whose = f"{version + ' of ' if version else ''}this blind set"
            yield (
                f"This repeats the first look at {whose}, which was fresh."
                if record.repeat
                else f"Fresh: this is the first look at {whose}."
            )
        elif version and not record.versions:
            yield f"The set is {version}."
        if part := record.fresh_part:
            yield f"On the {counted(part.cases, 'fresh case')} alone: {reading_words(part)}."
        for reading in record.versions:
            yield f"Version {reading.version}: {reading_words(reading)}."
    for prediction in findings.predictions:
        expected = f" ({prediction.verdict})" if prediction.verdict else ""
        held = {True: ", as predicted", False: ", not as predicted", None: ""}[prediction.held]
        yield (
            f"Predicted{f' for {prediction.arm}' if prediction.arm else ''}: "
            f"{quoted(prediction.text, 200)}{expected}. Outcome: {prediction.outcome}{held}."
        )
