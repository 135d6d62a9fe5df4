"""What is known of a function of the user's before it is called."""

import msgspec


class Parameter(msgspec.Struct):
    name: str
    kind: str
    required: bool
    takes_text: bool


class Function(msgspec.Struct):
    parameters: list[Parameter]
    files: list[str]
    """The project's own files that importing it loads."""
    folders: list[str]
    """Where it looks for the project's modules."""

    @property
    def named(self) -> list[Parameter]:
        return [p for p in self.parameters if not p.kind.startswith("VAR_")]

    @property
    def takes_any_keyword(self) -> bool:
        return any(p.kind == "VAR_KEYWORD" for p in self.parameters)
