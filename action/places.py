"""Names the folders, the cache and the artifact of one run of one suite."""

import hashlib
import os
import re
import secrets
from pathlib import Path


def main() -> None:
    suite = Path(os.environ["SUITE"])
    file = os.path.relpath(suite / "noworse.yaml" if suite.is_dir() else suite)
    suite_id = hashlib.sha256(os.fsencode(file)).hexdigest()[:16]
    # A cache or an artifact cannot be written twice, and a matrix may run a suite many times.
    run_id = secrets.token_hex(4)
    name = re.sub(r"[^A-Za-z0-9]+", "-", os.environ["SUITE"]).strip("-")[-60:]
    home = Path(os.environ["RUNNER_TEMP"], "noworse", suite_id)
    for folder in ("state", run_id):
        (home / folder).mkdir(parents=True, exist_ok=True)
    outputs = {
        "suite-id": suite_id,
        "state": home / "state",
        "folder": home / run_id,
        "cache-prefix": f"noworse-{suite_id}-",
        "cache-key": f"noworse-{suite_id}-{run_id}",
        "artifact": "-".join(filter(None, ["noworse", name, run_id])),
    }
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as output:
        output.writelines(f"{key}={value}\n" for key, value in outputs.items())


if __name__ == "__main__":
    main()
