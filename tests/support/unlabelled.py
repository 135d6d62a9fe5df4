"""Two arms on cases whose labels are known to the test alone."""

import random

import noworse

LABELS = ["billing", "shipping", "refund", "login"]


def traffic(*groups, seed=0):
    """Both arms' rows and the truth, from (columns, (agreed, broke, fixed, both wrong)) groups."""
    old, new, truth, luck = [], [], {}, random.Random(seed)
    for columns, counts in groups:
        for outcome, count in enumerate(counts):
            for _ in range(count):
                right, wrong, other = luck.sample(LABELS, 3)
                answers = [(right, right), (right, wrong), (wrong, right), (wrong, other)][outcome]
                case = {"id": f"c{len(old):05}", "text": f"request {len(old)}"} | columns
                truth[case["id"]] = right
                old.append(case | {"predicted": answers[0]})
                new.append(case | {"predicted": answers[1]})
    return old, new, truth


def with_labels(arms, labels, **gate):
    rows = [{"id": name, "label": label} for name, label in labels.items()]
    return noworse.compare(*arms, unlabelled=True, labels=rows or None, **gate)


def label_to_the_end(arms, truth, **gate):
    """As a user would who labels what is asked for next. The last result, and the labels given."""
    labels = {}
    while True:
        result = with_labels(arms, labels, **gate)
        wanted = [name for own in result.candidates for name in own.labelling.next]
        if not wanted:
            return result, labels
        labels |= {name: truth[name] for name in wanted}
