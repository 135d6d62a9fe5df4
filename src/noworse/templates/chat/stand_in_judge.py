"""A stand-in for a judge. It only looks for a menu, such as `Billing > Tax`, and at length."""

import json


def compare(text: str, prompt: str) -> str:
    """`text` is JSON with the input and two answers. A model would follow `prompt`."""
    first, second = json.loads(text)["answers"].values()
    if (" > " in first) != (" > " in second):
        verdict, reason = "1" if " > " in first else "2", "Only one says where to act."
    elif len(first) != len(second):
        verdict, reason = (
            "1" if len(first) < len(second) else "2",
            "One says the same more briefly.",
        )
    else:
        verdict, reason = "tie", "They are alike."
    return json.dumps({"reason": reason, "verdict": verdict})
