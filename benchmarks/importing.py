"""`import` on a large log, beside a loop that only parses its lines.

python -m benchmarks.importing [MEGABYTES]
"""

import json
import random
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.measuring import NOWORSE, measure

_ONLY_PARSING = "import json\nfor line in open('log.jsonl', 'rb'): json.loads(line)"


def write_log(path: Path, size: int) -> int:
    """Every request differs, so none is merged away. Returns how many there are."""
    draws = random.Random(0)
    words = ["".join(draws.choices("etaoinshrdlu", k=draws.randint(2, 9))) for _ in range(5000)]
    prompt = {"role": "system", "content": " ".join(draws.choices(words, k=200))}
    with path.open("wb") as file:
        for n in count(1):
            text = {"role": "user", "content": " ".join(draws.choices(words, k=100))}
            reply = {"role": "assistant", "content": draws.choice(words[:12])}
            row = {
                "request": {"model": "m", "messages": [prompt, text], "temperature": 0},
                "response": {"choices": [{"message": reply, "finish_reason": "stop"}]},
                "session_id": str(n // 3),
                "metadata": {"plan": draws.choice(["free", "pro"]), "request": str(n)},
            }
            file.write(json.dumps(row).encode() + b"\n")
            if file.tell() >= size:
                break
    return n


def main() -> None:
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 1024
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        calls = write_log(folder / "log.jsonl", megabytes * 1024**2)
        print(f"{megabytes:,} MB, {calls:,} calls")
        commands = {
            "noworse import": [*NOWORSE, "import", "log.jsonl", "--out", "suite"],
            "only parsing": [sys.executable, "-c", _ONLY_PARSING],
        }
        for what, command in commands.items():
            took = measure(command, folder)
            print(
                f"{what}: {took.seconds:.0f} s, {took.cpu_seconds:.0f} s of CPU, "
                f"{took.megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
