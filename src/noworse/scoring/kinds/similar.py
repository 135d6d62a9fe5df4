"""The `similar` scorer: the answer's meaning must be near the gold's, by the local encoder."""

from collections.abc import Iterator, Sequence

from noworse.records.cases import CaseSet, content_hash
from noworse.records.metrics import Metric
from noworse.records.progress import Watcher
from noworse.records.scorer_options import SimilarOptions
from noworse.scoring.by_answer import RuleScorer
from noworse.scoring.marks import RIGHT, Mark, Said, wrong
from noworse.scoring.scorer import Scorer, Setup
from noworse.targets.encoder import REVISION, load_encoder


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    least, golds = metric.settings(SimilarOptions).at_least, cases.gold(metric).to_list()

    def mark_each(answers: Sequence[Said]) -> Iterator[Mark]:
        if not answers:
            return
        encoder = load_encoder(Watcher())
        given = encoder.embed([said.text for said in answers])
        wanted = encoder.embed([golds[said.row] for said in answers])
        for nearness in (given * wanted).sum(axis=1).tolist():
            is_near = round(nearness, 4) >= least
            yield RIGHT if is_near else wrong(f"Its similarity is {nearness:.3f}, under {least:g}")

    return RuleScorer(metric, cases, mark_each, content_hash([REVISION, least]))
