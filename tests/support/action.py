"""Runs the steps of action.yml as GitHub's runner does, with stand-ins for others' actions."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from aiohttp import web
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
TOKEN = "token-of-the-job"
BOT = "github-actions[bot]"


class Comments:
    """GitHub's comment API, as a script for a ScriptedServer."""

    def __init__(self):
        self.all, self.status_of_writes = [], None

    def add(self, body, author=BOT):
        self.all.append({"id": len(self.all) + 1, "body": body, "user": {"login": author}})
        return self.all[-1]

    def __call__(self, seen):
        method, query = seen.http.method, seen.http.query
        path = seen.http.path.removeprefix("/repos/team/desk/issues/")
        if seen.headers.get("authorization") != f"Bearer {TOKEN}":
            return web.json_response({}, status=401)
        if (method, path) == ("GET", "7/comments"):
            size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            return self.all[size * (page - 1) : size * page]
        if self.status_of_writes or len(seen.body["body"]) > 65_536:
            return web.json_response({}, status=self.status_of_writes or 422)
        if (method, path) == ("POST", "7/comments"):
            return web.json_response(self.add(seen.body["body"]), status=201)
        assert method == "PATCH"
        comment = self.all[int(path.removeprefix("comments/")) - 1]
        comment["body"] = seen.body["body"]
        return comment


@dataclass
class Job:
    context: dict
    temp: Path
    code: int = 0
    log: str = ""
    uploaded: list = field(default_factory=list)

    @property
    def summary(self):
        return (self.temp / "summary").read_text(encoding="utf-8")

    def output(self, name):
        return self.fill(ACTION["outputs"][name]["value"])

    def value(self, expression):
        def translated(found):
            word = found[0]
            fixed = {"&&": "and", "||": "or", "!cancelled()": "True", "always()": "True"}
            return word if word[0] == "'" else fixed.get(word) or repr(self.context.get(word, ""))

        return eval(re.sub(r"'[^']*'|&&|\|\||!?\w+\(\)|[a-z][\w.-]+", translated, expression))

    def fill(self, text):
        return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(self.value(found[1].strip())), text)

    def wants(self, step):
        condition = step.get("if", "'yes'").removeprefix("${{ ").removesuffix(" }}")
        return (not self.code or "()" in condition) and self.value(condition)


class Runner:
    def __init__(self, home, api):
        self.home, self.api, self.caches = home, api, {}
        self.installs, self.python = False, sys.executable

    def run(self, workspace, github=None, **inputs):
        temp = self.home / "temp"
        shutil.rmtree(temp, ignore_errors=True)
        temp.mkdir()
        defaults = {name: own["default"] for name, own in ACTION["inputs"].items()}
        event = {
            "event_name": "pull_request",
            "token": TOKEN,
            "base_ref": "main",
            "sha": "f" * 40,
            "event.pull_request.number": 7,
            "event.repository.default_branch": "main",
        } | (github or {})
        job = Job(
            {"runner.temp": str(temp)}
            | {f"inputs.{name}": value for name, value in (defaults | inputs).items()}
            | {f"github.{name}": value for name, value in event.items()},
            temp,
        )
        for step in ACTION["runs"]["steps"]:
            outcome, outputs = "skipped", {}
            if job.wants(step):
                code, outputs = self._step(job, step, workspace)
                outcome = "failure" if code else "success"
                if not step.get("continue-on-error"):
                    job.code = job.code or code
            job.context[f"steps.{step.get('id')}.outcome"] = outcome
            job.context |= {f"steps.{step.get('id')}.outputs.{k}": v for k, v in outputs.items()}
        return job

    def _step(self, job, step, workspace):
        if "uses" in step:
            given = {name: job.fill(str(value)) for name, value in step["with"].items()}
            return 0, self._stand_in(job, step["uses"].partition("@")[0], given)
        if step.get("id") == "install" and not self.installs:
            (programs := Path(job.fill(step["env"]["UV_TOOL_BIN_DIR"]))).mkdir()
            (programs / "noworse").symlink_to(Path(sys.executable).with_name("noworse"))
            return 0, {}
        (output := job.temp / "output").write_text("")
        variables = {
            "RUNNER_TEMP": str(job.temp),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(job.temp / "summary"),
            "GITHUB_API_URL": self.api,
            "GITHUB_SERVER_URL": self.api,
            "GITHUB_REPOSITORY": "team/desk",
            "GITHUB_RUN_ID": "1",
        } | {name: job.fill(value) for name, value in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=workspace,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        job.log += done.stdout + done.stderr
        return done.returncode, dict(line.split("=", 1) for line in output.read_text().splitlines())

    def _stand_in(self, job, action, given):
        match action:
            case "actions/setup-python":
                return {"python-path": str(self.python)}
            case "actions/cache/restore":
                if keys := [key for key in self.caches if key.startswith(given["restore-keys"])]:
                    shutil.copytree(self.caches[keys[-1]], given["path"], dirs_exist_ok=True)
            case "actions/cache/save":
                assert given["key"] not in self.caches
                kept = self.caches[given["key"]] = mkdtemp(dir=self.home)
                shutil.copytree(given["path"], kept, dirs_exist_ok=True)
            case _:
                assert action == "actions/upload-artifact"
                job.uploaded = [path.name for path in Path(given["path"]).iterdir()]
                return {"artifact-url": f"{self.api}/artifacts/1"}
        return {}
