"""The job in Inspect."""

import json
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import generate, system_message

JOB = json.loads(Path("job.json").read_text())
samples = [Sample(id=case["id"], input=case["text"], target=case["label"]) for case in JOB["cases"]]
tasks = [
    Task(
        name=f"arm{number}",
        dataset=samples,
        solver=[system_message(prompt), generate()],
        scorer=match(location="exact"),
    )
    for number, prompt in enumerate(JOB["prompts"])
]
logs = eval(
    tasks,
    model=f"openai-api/bench/{JOB['model']}",
    model_base_url=JOB["url"],
    max_connections=JOB["in_flight"],
    display="none",
)
assert all(log.status == "success" for log in logs)
