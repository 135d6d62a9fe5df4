"""Writes the job summary, and keeps one comment for each suite on the pull request.

It uses the standard library alone, so that it can also report a failed installation.
"""

import json
import os
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

AUTHOR = "github-actions[bot]"
PAGE_SIZE = 100
LONGEST_ERROR = 4_000


def outcome(folder: Path) -> str:
    if os.environ["VERDICT"]:
        return (folder / "summary.md").read_text(encoding="utf-8")
    written = folder / "error.txt"
    error = written.read_text(encoding="utf-8") if written.exists() else "The check did not start."
    cut = error[:LONGEST_ERROR] + "…" * (len(error) > LONGEST_ERROR)
    # Indented, it is a code block that no text can close.
    block = "\n".join(f"    {line}" for line in cut.splitlines())
    return f"## ⚠️ Error: noworse gave no verdict\n\n{block}\n"


def footer() -> str:
    server, repository = os.environ["GITHUB_SERVER_URL"], os.environ["GITHUB_REPOSITORY"]
    suite = " ".join(os.environ["SUITE"].replace("`", " ").split())[:200] or "."
    parts = [
        f"noworse on `{suite}` at {os.environ['COMMIT'][:10]}",
        f"[Log]({server}/{repository}/actions/runs/{os.environ['GITHUB_RUN_ID']})",
    ]
    if artifact := os.environ["ARTIFACT_URL"]:
        parts.append(f"[Download the run folder]({artifact})")
    return f"<sub>{' · '.join(parts)}</sub>\n"


def call(method: str, path: str, body: str | None = None) -> Any:
    request = Request(
        f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues/{path}",
        data=None if body is None else json.dumps({"body": body}).encode(),
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN']}")
    with urlopen(request, timeout=30) as response:
        return json.load(response)


def own_comment(pull_request: str, marker: str) -> int | None:
    """Anyone can paste the marker, so the author counts too."""
    for page in count(1):
        comments = call("GET", f"{pull_request}/comments?per_page={PAGE_SIZE}&page={page}")
        for comment in comments:
            author = (comment.get("user") or {}).get("login")
            if author == AUTHOR and (comment.get("body") or "").startswith(marker):
                return int(comment["id"])
        if len(comments) < PAGE_SIZE:
            break
    return None


def post(pull_request: str, text: str) -> None:
    marker = f"<!-- noworse {os.environ['SUITE_ID']} -->"
    body = f"{marker}\n\n{text}"
    if comment := own_comment(pull_request, marker):
        call("PATCH", f"comments/{comment}", body)
    else:
        call("POST", f"{pull_request}/comments", body)


def main() -> None:
    text = f"{outcome(Path(os.environ['FOLDER']))}\n{footer()}"
    with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("a", encoding="utf-8") as summary:
        summary.write(text)
    if not (pull_request := os.environ["PULL_REQUEST"]):
        return
    try:
        post(pull_request, text)
    except (OSError, HTTPException, ValueError) as error:
        is_refused = isinstance(error, HTTPError) and error.code == 403
        hint = " It needs `pull-requests: write`, which a fork's token never has." * is_refused
        print(f"::warning::The comment was not written ({error}).{hint} See the job summary.")


if __name__ == "__main__":
    main()
