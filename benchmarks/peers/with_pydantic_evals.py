"""The job in pydantic-evals."""

import asyncio
import json
from pathlib import Path

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

JOB = json.loads(Path("job.json").read_text())


async def evaluate(prompt: str) -> None:
    model = OpenAIChatModel(JOB["model"], provider=OpenAIProvider(base_url=JOB["url"], api_key="x"))
    agent = Agent(model, system_prompt=prompt)

    async def answer(text: str) -> str:
        return (await agent.run(text)).output

    cases = [Case(name=c["id"], inputs=c["text"], expected_output=c["label"]) for c in JOB["cases"]]
    dataset = Dataset(name="tickets", cases=cases, evaluators=[EqualsExpected()])
    report = await dataset.evaluate(answer, max_concurrency=JOB["in_flight"], progress=False)
    assert not report.failures


for text in JOB["prompts"]:
    asyncio.run(evaluate(text))
