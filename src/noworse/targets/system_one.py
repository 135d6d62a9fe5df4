"""System One: a decision model that picks among options, and says how sure it is."""

from typing import Any
from urllib.parse import SplitResult

import msgspec

from noworse.errors import InputError
from noworse.records.answer_key import truth_of
from noworse.records.cases import Case, CaseSet
from noworse.records.labels import NONE
from noworse.records.wording import counted, quoted
from noworse.suite.choices import Choice, choices
from noworse.suite.turns import Turns
from noworse.targets.hosted import HostedModel
from noworse.targets.protocol import Reply
from noworse.targets.reply_json import Json, count, figure, text_of

_OPTIONS = {"choice": (1, 255), "score": (2, 10)}
_USUAL_INSTRUCTIONS = {
    "choice": "Which {} fits best?",
    "noul": "Does this apply: {}?",
    "score": "Rate its {}.",
}


class SystemOne(HostedModel):
    path = "/v1/systemone"
    reserved_params = ("state", "questions")
    may_give_confidence = True
    ignores = frozenset(["structured", "parameters"])

    def prepare(self, cases: CaseSet) -> None:
        self._turns = Turns(self.arm, cases)
        by_field = choices(self.arm, cases, self._turns)
        if cases.tool_field:
            no_tool = by_field[cases.tool_field].setdefault(NONE, Choice(None))
            no_tool.description = "No tool should be called."
        self._questions: dict[str, Json] = {}
        self._labels: dict[str, list[str]] = {}
        """For a score, each level's; for yes or no, those two."""
        for field, own in by_field.items():
            kind, instructions = self.arm.questions.get(field, ("choice", None))
            if not instructions and not (self.arm.prompt and len(by_field) == 1):
                # The model is not shown a question's id, so the instructions must name the field.
                instructions = _USUAL_INSTRUCTIONS[kind].format(field)
            criteria = self._criteria(field, kind, own, cases)
            self._questions[field] = {
                "type": kind,
                "instructions": "\n\n".join(filter(None, [self.arm.prompt, instructions])),
                **({"criteria": criteria} if criteria else {}),
            }

    def _criteria(self, field: str, kind: str, own: dict[str, Choice], cases: CaseSet) -> Any:
        who = f"Arm {quoted(self.arm.name)}"
        if kind == "noul":
            spelled = {
                truth_of(label): label for label in (*cases.labels(field).unique().sort(), *own)
            }
            if None in spelled:
                raise InputError(
                    f"{who} asks {quoted(field)} as yes or no, and it has the label "
                    f"{quoted(spelled[None])}. Write true or false."
                )
            self._labels[field] = [spelled.get(True, "true"), spelled.get(False, "false")]
            described = {
                str(truth_of(label)).lower(): _criterion(choice) for label, choice in own.items()
            }
            return {truth: text for truth, text in described.items() if text}
        fewest, most = _OPTIONS[kind]
        if not fewest <= len(own) <= most:
            raise InputError(
                f"{who} has {counted(len(own), 'option')} for {quoted(field)}, and System One "
                f"takes {fewest} to {most} for a {kind}."
            )
        self._labels[field] = list(own)
        if kind == "choice":
            return {label: _criterion(choice) for label, choice in own.items()}
        if list(own) != list(self.arm.options.get(field, ())):
            raise InputError(
                f"{who}: a score needs every level of {quoted(field)} in `options`, the lowest "
                "first."
            )
        return [
            _criterion(choice) if choice.description else label for label, choice in own.items()
        ]

    def full_path(self, base: SplitResult) -> str:
        return base.path.removesuffix("/systemone").removesuffix("/v1") + self.path

    def body(self, case: Case) -> Json:
        turns = self._turns.of(case.inputs, f"case {case.id}")
        return {
            "model": self.arm.model_name,
            "state": turns[0]["content"] if len(turns) == 1 else turns,
            "questions": self._questions,
            **self.arm.params,
        }

    def reply(self, body: Json) -> Reply:
        answers = {field: self._answer(field, body["answers"][field]) for field in self._questions}
        picked = {field: answer[0] for field, answer in answers.items()}
        sureness = [answer[1] for answer in answers.values()]
        chances = {field: answer[2] for field, answer in answers.items()}
        return Reply(
            text=text_of(picked if len(picked) > 1 else next(iter(picked.values()))) or "",
            confidence=None if None in sureness else min(value or 0.0 for value in sureness),
            probabilities=msgspec.json.encode(chances).decode(),
            model=text_of(body.get("model")),
            input_tokens=count(body, "usage", "input_tokens"),
            output_tokens=count(body, "usage", "output_tokens"),
        )

    def _answer(self, field: str, answer: Json) -> tuple[str, float | None, Any]:
        """The label, the confidence, and each label's probability."""
        kind, labels = self._questions[field]["type"], self._labels[field]
        if kind == "noul":
            yes = answer["noul"] + 0.0
            return (
                labels[yes < 0.5],
                round(abs(2 * yes - 1), 9),
                {labels[0]: yes, labels[1]: round(1 - yes, 9)},
            )
        confidence, chances = figure(answer, "confidence"), answer.get("probabilities")
        if kind == "choice":
            return answer["choice"], confidence, chances
        # `score` is a mean, which may lie at a level that is itself unlikely.
        chances = chances and {
            label: chances.get(str(level), 0) for level, label in enumerate(labels)
        }
        return (
            max(chances, key=lambda label: chances[label])
            if chances
            else labels[round(answer["score"])],
            confidence,
            chances,
        )


def _criterion(choice: Choice) -> str | None:
    lines = [choice.description or "", *(f"Example: {example}" for example in choice.examples)]
    return "\n".join(filter(None, lines)) or None
