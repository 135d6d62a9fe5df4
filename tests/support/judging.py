"""A suite of free-text answers, and a scripted judge for it."""

import json

from support.data import write


def data_of(seen):
    return json.loads(seen.text)


def literal_judge(seen):
    """It reads literally: "not X" contradicts X, and a claim is supported if the context has it."""
    data = data_of(seen)
    answer = data["answer"]

    def marked(verdict):
        return {"reason": f"it is {verdict}", "verdict": verdict}

    if "<rubric>" in seen.system:
        return json.dumps(marked("pass" if "please" in answer else "fail"))
    if "context" in data:
        context = str(data["context"])
        return json.dumps(
            {
                name: marked(
                    "no_claim"
                    if "cannot say" in claim
                    else "supported"
                    if claim.rstrip(".") in context
                    else "unsupported"
                )
                for name, claim in answer.items()
            }
        )
    verdict = {"refusal": marked("refused" if "cannot say" in answer else "answered")}
    for name, point in data.get("key_points", {}).items():
        verdict[name] = marked(
            "contradicted"
            if f"not {point}" in answer
            else "covered"
            if point in answer
            else "missed"
        )
    if "reference" in data:
        verdict["reference"] = marked("contradicted" if "never" in answer else "consistent")
    return json.dumps(verdict)


def questions(count=4):
    return [
        {
            "id": f"q{i:02}",
            "question": f"question {i}",
            "key_points": [f"fact {i}a", f"fact {i}b"],
            "topic": "ab"[i % 2],
        }
        for i in range(count)
    ]


def right_answers(cases):
    return [
        {
            "id": case["id"],
            "answer": ". ".join(case["key_points"]),
            "context": [*case["key_points"], "trivia"],
        }
        for case in cases
    ]


def judged_suite(server, cases=None, changed=None, *, judge=None, before=None, **keys):
    """`changed` maps a row to the candidate's answer, where that is not the baseline's."""
    cases = cases or questions()
    before = before or right_answers(cases)
    after = [
        row | {"answer": (changed or {}).get(i, row["answer"])} for i, row in enumerate(before)
    ]
    server.script = literal_judge
    for name, rows in (("cases", cases), ("before", before), ("after", after)):
        write(f"{name}.jsonl", rows)
    suite = {
        "cases": "cases.jsonl",
        "judge": {"model": "openai:j", "base_url": server.url} | (judge or {}),
        "baseline": {"name": "single-shot", "answers": "before.jsonl"},
        "candidates": {"roaming-agent": {"answers": "after.jsonl"}},
    }
    return write("noworse.yaml", suite | keys)
