"""Valid JSON Schemas that a vendor refuses as a tool's parameters."""

import re
from dataclasses import replace

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.tools import Tool
from noworse.records.wording import quoted

# From users' reports as of December 2026.
_REFUSED_AT_THE_TOP = {
    "OpenAI": ("anyOf", "oneOf", "allOf", "enum", "not"),
    "Anthropic": ("anyOf", "oneOf", "allOf"),
}
_OPENAIS_MODEL = re.compile(r"(^|/)(gpt-|o)\d")


def with_properties(tool: Tool, arm: Arm, server: str) -> Tool:
    """OpenAI wants the key even if it is empty, which changes no meaning."""
    is_openais = _vendor(arm, server) == "OpenAI" or _OPENAIS_MODEL.search(arm.model_name)
    if not is_openais or "properties" in tool.parameters:
        return tool
    return replace(tool, parameters={**tool.parameters, "properties": {}})


def refuse_unsendable_tools(arm: Arm, server: str) -> None:
    """A rewritten schema would not be the one under test. A gateway may rewrite it by itself."""
    vendor = _vendor(arm, server)
    for tool in arm.tools:
        for keyword in _REFUSED_AT_THE_TOP.get(vendor, ()):
            if keyword in tool.parameters:
                raise InputError(
                    f"Arm {quoted(arm.name)}: the tool {quoted(tool.name)} has `{keyword}` at the "
                    f"top of its parameters, so {vendor} would refuse every request. Move it "
                    "under a property, or say the rule in the tool's description."
                )


def _vendor(arm: Arm, server: str) -> str:
    if arm.provider == "azure" or server.endswith(("api.openai.com", ".openai.azure.com")):
        return "OpenAI"
    return "Anthropic" if server == "api.anthropic.com" else ""
