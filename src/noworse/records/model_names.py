"""The hosted models that messages, templates and docs may name, as vendors retire them often."""

CHEAP_MODEL = "openai:gpt-6-luna"
LARGE_MODEL = "openai:gpt-6.1-sol"
CHEAP_CLAUDE = "anthropic:claude-haiku-5-5"
