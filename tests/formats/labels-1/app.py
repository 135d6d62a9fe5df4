import json


def label(text, prompt):
    answers = json.loads(text)["answers"]
    return json.dumps({"verdict": min(answers, key=answers.get)})
