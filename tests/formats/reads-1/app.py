from pathlib import Path


def pick(text):
    return text if Path("mode.txt").read_text() == "good" else "billing"
