"""The `given` scorer: the scores arrive ready-made in an answer file."""

from noworse.scoring.kinds.label import LabelScorer


class GivenScorer(LabelScorer):
    """Any scorer takes a file's own scores. Answers that come with none are read as labels."""
