"""System One: a decision model that picks among options, and says how sure it is."""

from urllib.parse import SplitResult

import msgspec

from noworse.errors import InputError
from noworse.records.cases import Case, CaseSet
from noworse.records.labels import NONE
from noworse.records.wording import quoted
from noworse.suite.choices import Choice, choices
from noworse.suite.turns import Turns
from noworse.targets.hosted import HostedModel, Json, count, figure, text_of
from noworse.targets.protocol import Reply

_MOST_OPTIONS = 255


class SystemOne(HostedModel):
    path = "/v1/systemone"
    reserved_params = ("state", "questions")
    ignores = frozenset(["structured", "parameters"])

    def prepare(self, cases: CaseSet) -> None:
        self._turns = Turns(self.arm, cases)
        by_field = choices(self.arm, cases, self._turns)
        if cases.tool_field:
            by_field[cases.tool_field].setdefault(
                NONE, Choice(None)
            ).description = "No tool should be called."
        self._questions = {}
        for field, own in by_field.items():
            if len(own) > _MOST_OPTIONS:
                raise InputError(
                    f"Arm {quoted(self.arm.name)} has {len(own):,} options for {quoted(field)}, "
                    f"and "
                    f"System One takes {_MOST_OPTIONS}. Use a chat model."
                )
            # The model is not shown a question's id, so the instructions must name the field.
            asked = [self.arm.prompt] if self.arm.prompt else []
            if not asked or len(by_field) > 1:
                asked.append(f"Which {field} fits best?")
            self._questions[field] = {
                "type": "choice",
                "instructions": "\n\n".join(asked),
                "criteria": {label: _criterion(choice) for label, choice in own.items()},
            }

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
        answers = {field: body["answers"][field] for field in self._questions}
        picked = {field: answer["choice"] for field, answer in answers.items()}
        sureness = [figure(answer, "confidence") for answer in answers.values()]
        chances = {field: answer.get("probabilities") for field, answer in answers.items()}
        return Reply(
            text=text_of(picked if len(picked) > 1 else next(iter(picked.values()))) or "",
            confidence=min((value for value in sureness if value is not None), default=None),
            probabilities=msgspec.json.encode(chances).decode(),
            model=text_of(body.get("model")),
            input_tokens=count(body, "usage", "input_tokens"),
            output_tokens=count(body, "usage", "output_tokens"),
        )


def _criterion(choice: Choice) -> str | None:
    lines = [choice.description or "", *(f"Example: {example}" for example in choice.examples)]
    return "\n".join(filter(None, lines)) or None
