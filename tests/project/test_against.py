import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support.data import suite, tickets, write
from support.repository import begin, commit, git

import noworse

GOOD, BAD = "def label(text): return text.split()[-1]\n", "def label(text): return 'billing'\n"


@pytest.fixture
def prompt_in_a_file(server):
    server.script = lambda seen: "billing" if seen.system == "bad" else seen.label
    suite(server, tickets(40), baseline={"prompt": "prompt.md"})
    begin({"prompt.md": "good"})


def rates(**options):
    return [arm.metrics[0].rate for arm in noworse.check(against="main", **options).arms]


@pytest.mark.usefixtures("prompt_in_a_file")
class TestAPromptInAFile:
    def test_an_uncommitted_edit_is_gated_and_nothing_is_touched(self, cli):
        write("prompt.md", "bad"), write("staged.txt", "x")
        git("add", "staged.txt")
        before = git("status", "--porcelain"), Path(".git/index").read_bytes()
        ran = cli("check", "--against", "main")
        assert ran.code == 1
        assert "working-tree is worse than main on label=shipping" in ran.said
        assert Path(".git/index").read_bytes() == before[1]
        assert git("status", "--porcelain") == before[0]

    def test_the_baseline_is_the_merge_base(self, server):
        base = git("rev-parse", "HEAD")
        git("switch", "main")
        commit({"prompt.md": "later"})
        git("switch", "change")
        commit({"prompt.md": "mine"})
        assert noworse.check(against="main").against.commit == base
        assert {seen.system for seen in server.seen} == {"good", "mine"}

    def test_both_sides_answer_todays_cases(self, server):
        commit({"prompt.md": "mine", "cases.jsonl": tickets(44)})
        result = noworse.check(against="main")
        assert (len(server.seen), result.against.loosened) == (88, ())

    @pytest.mark.slow
    def test_the_suites_candidates_join_only_when_named(self):
        write("prompt.md", "bad")
        assert (rates(), rates(arms="new")) == ([1, 0.5], [1, 0.5, 1])

    @pytest.mark.parametrize("spelling", ["absolute", "link", "parent"])
    def test_no_path_leads_the_old_side_to_todays_file(self, server, spelling):
        Path("link.md").symlink_to(Path("prompt.md").absolute())
        written = {
            "absolute": str(Path("prompt.md").absolute()),
            "link": "link.md",
            "parent": f"../{Path.cwd().name}/prompt.md",
        }
        git("switch", "main")
        suite(server, tickets(40), baseline={"prompt": written[spelling]})
        commit({".gitattributes": "prompt.md export-ignore"})
        write("prompt.md", "bad")
        assert rates() == [1, 0.5]

    def test_a_ci_checkout_has_only_the_remote_branch(self, monkeypatch, tmp_path_factory):
        commit({"prompt.md": "bad"})
        git("clone", ".", clone := tmp_path_factory.mktemp("clone"))
        monkeypatch.chdir(clone)
        assert rates() == [1, 0.5]

    @pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
    def test_a_shallow_clone_is_explained(self, cli, monkeypatch, tmp_path_factory, branches):
        commit({"prompt.md": "bad"})
        git(
            "clone",
            "--depth",
            1,
            branches,
            Path.cwd().as_uri(),
            clone := tmp_path_factory.mktemp("clone"),
        )
        monkeypatch.chdir(clone)
        assert "fetch-depth: 0" in cli.refuses("check", "--against", "main")

    def test_a_ref_that_cannot_serve_is_explained(self, cli):
        assert 'Did you mean "main"' in cli.refuses("check", "--against", "mian")
        assert "git knows no" in cli.refuses("check", "--against=--all")
        write("new.yaml", Path("noworse.yaml").read_text())
        assert "Merge the suite first" in cli.refuses("check", "new.yaml", "--against", "main")

    def test_a_fault_on_the_old_side_names_the_ref(self, cli):
        git("switch", "main")
        git("rm", "prompt.md")
        commit()
        write("prompt.md", "good")
        assert "Error: main:noworse.yaml, line" in cli.refuses("check", "--against", "main")


def test_outside_a_repository(cli, server):
    suite(server)
    assert "is not in a repository" in cli.refuses("check", "--against", "main")


def test_one_service_cannot_stand_for_two_versions_of_its_code(cli, server):
    suite(server, baseline={"model": server.url})
    begin()
    assert "the code of main would never run" in cli.refuses("check", "--against", "main")


FINDER = """
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "shop":
            return importlib.util.spec_from_file_location(name, {init!r})
sys.meta_path.insert(0, Finder)
"""


def install(how, folder):
    """Put the package in the project's own environment, as each kind of installer does."""
    venv.create(".venv", symlinks=True)
    site = Path(f".venv/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages")
    package = Path(folder, "shop").absolute()
    if how == "path":
        write(site / "shop.pth", str(package.parent))
    elif how == "finder":
        write(site / "shop_finder.py", FINDER.format(init=str(package / "__init__.py")))
        write(site / "shop.pth", "import shop_finder")
    else:
        files = [f"shop/{file.name}" for file in package.iterdir()]
        for name in files:
            write(site / name, (package.parent / name).read_text())
        write(site / "shop-1.dist-info/RECORD", "".join(f"{name},,\n" for name in files))
        write(site / "shop-1.dist-info/direct_url.json", {"url": Path.cwd().as_uri()})


def project(folder, model, **arm):
    baseline = {"model": model} | arm
    begin(
        {
            ".gitignore": ".venv\n.env\n",
            f"{folder}/shop/__init__.py": "",
            f"{folder}/shop/rules.py": GOOD,
            "evals/arm.py": (
                "def answer(text):\n    from shop.rules import label\n    return label(text)\n"
                "if __name__ == '__main__':\n    import json\n    "
                "print(answer(json.loads(input())['text']))\n"
            ),
            "evals/cases.jsonl": tickets(4),
            "evals/noworse.yaml": {"cases": "cases.jsonl", "baseline": baseline},
        }
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", ["python:arm.py:answer", "command:python arm.py", "command:../.venv/bin/python arm.py"]
)
@pytest.mark.parametrize(
    ("how", "folder"),
    [
        ("path", "src"),
        ("path", "libs/core"),
        ("finder", "src"),
        ("finder", "libs/core"),
        ("copy", "src"),
    ],
)
def test_the_old_side_runs_its_own_source(model, how, folder):
    project(folder, model)
    write(f"{folder}/shop/rules.py", BAD)
    install(how, folder)
    assert rates(suite="evals") == [1, 0.5]
    assert not list(Path(folder).rglob("__pycache__"))


@pytest.mark.slow
@pytest.mark.parametrize("how", ["path", "copy"])
def test_the_old_side_cannot_import_a_module_that_only_today_has(how):
    project("src", "python:arm.py:answer")
    git("switch", "main")
    commit({"src/shop/rules.py": "from added import label"})
    write("src/added.py", GOOD)
    install(how, "src")
    if how == "copy":
        site = next(Path(".venv/lib").glob("*/site-packages"))
        write(site / "added.py", GOOD), write(site / "shop-1.dist-info/RECORD", "added.py,,\n")
    assert rates(suite="evals") == [None, 1]


@pytest.mark.slow
def test_a_real_editable_install():
    project("src", "python:arm.py:answer")
    write("pyproject.toml", '[project]\nname = "shop"\nversion = "1"\n')
    write("src/shop/rules.py", BAD)
    venv.create(".venv", symlinks=True)
    site = next(Path(".venv/lib").glob("*/site-packages"))
    build = (
        "import hatchling.build as b, zipfile, sys; "
        "zipfile.ZipFile('.venv/' + b.build_editable('.venv')).extractall(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", build, site], check=True)
    found = subprocess.run(
        [".venv/bin/python", "-c", "import shop; print(shop.__file__)"],
        capture_output=True,
        text=True,
    )
    assert Path(found.stdout.strip()) == Path("src/shop/__init__.py").absolute()
    assert rates(suite="evals") == [1, 0.5]


@pytest.mark.slow
def test_pythonpath_leads_each_side_to_its_own_source(monkeypatch):
    project("libs/core", "python:arm.py:answer")
    write("libs/core/shop/rules.py", BAD)
    monkeypatch.setenv("PYTHONPATH", "libs/core")
    assert rates(suite="evals") == [1, 0.5]


@pytest.mark.slow
def test_a_program_is_unchanged_until_a_declared_file_changes():
    project("src", "python:arm.py:answer", depends_on=["../src/**/*.py"])
    commit({"README.md": "words"})
    assert noworse.check("evals", against="main").candidates[0].unchanged
    write("src/shop/rules.py", BAD)
    assert rates(suite="evals") == [1, 0.5]


@pytest.mark.slow
def test_the_old_side_has_ignored_data_and_keys_but_no_ignored_build():
    project("src", "python:arm.py:answer", depends_on=["../data"])
    git("switch", "main")
    needs = "os.path.exists('../data/index') and os.path.exists('../.env')"
    source = (
        f"import os\ndef label(text):\n    return text.split()[-1] if {needs} and not "
        f"os.path.exists('../dist') else 'billing'"
    )
    commit({".gitignore": ".env\ndata/\ndist/\n", "src/shop/rules.py": source})
    for name in (".env", "data/index", "dist/app.js"):
        write(name, "x")
    assert noworse.check("evals", against="main").candidates[0].unchanged
    write("src/shop/rules.py", BAD)
    result = noworse.check("evals", against="main")
    assert [arm.metrics[0].rate for arm in result.arms] == [1, 0.5]
    assert "Both sides see today's data/, which git ignores." in result.notes


@pytest.mark.parametrize(
    "arm",
    [{"prompt": "made.py"}, {"prompt": "python:made.py:P"}, {"model": "command:python made.py"}],
)
def test_an_ignored_file_cannot_stand_for_its_earlier_self(cli, server, arm):
    suite(server, baseline=arm)
    begin({".gitignore": "made.py", "made.py": "P = 'x'"})
    assert "has no earlier version" in cli.refuses("check", "--against", "main")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("src/rules.js", "which `depends_on` does not list"),
        ("requirements.txt", "today's libraries"),
    ],
)
def test_a_change_that_goes_untested_is_pointed_out(name, words):
    project("src", "command:python arm.py", depends_on=["arm.py"])
    commit({name: BAD})
    assert words in noworse.check("evals", against="main").warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["python:arm.py:answer", "command:python arm.py"])
def test_a_module_imported_inside_a_function_counts_without_being_listed(model):
    project("src", model, depends_on=["arm.py"])
    commit({"src/shop/unused.py": BAD})
    assert noworse.check("evals", against="main").candidates[0].unchanged
    write("src/shop/rules.py", BAD)
    assert rates(suite="evals") == [1, 0.5]


def test_a_scorer_loosened_through_its_helper_is_said(server):
    suite(server, expect={"label": "python:checks.py:score"})
    begin(
        {
            "checks.py": "from lib import score",
            "lib.py": "def score(answer, gold): return answer == gold",
        }
    )
    write("lib.py", "def score(answer, gold): return True")
    assert noworse.check(against="main").against.loosened == ("the scorer of label changed",)


CASES = [case | {"source": "incident" if case["id"] < "t002" else "log"} for case in tickets(20)]
INCIDENTS = {"name": "incidents", "where": {"source": "incident"}, "must_pass": True}
GATE = {
    "slices": ["label", INCIDENTS],
    "minimums": {"label": 0.8},
    "budget": {"latency_p95_ms": 900},
}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"margin": 0.2}, "margin went from 0.05 to 0.2"),
        ({"slice_margin": "20%"}, "slice_margin went from 0.1 to 0.2"),
        ({"min_cases": 5}, "min_cases went from 30 to 5"),
        ({"allow_thin": True}, "allow_thin is now on"),
        ({"discover": "report"}, "found groups no longer hold the verdict"),
        ({"discover": False}, "the search for unnamed groups is now off"),
        ({"missing": "wrong"}, "missing answers no longer make a run incomplete"),
        ({"minimums": {}}, "the minimum for label (0.8) is gone"),
        (
            {"budget": {"latency_p95_ms": 2000}},
            "the budget for latency_p95_ms went from 900 to 2000",
        ),
        ({"slices": ["label"]}, "slices no longer checked: incidents"),
        (
            {"slices": ["label", INCIDENTS | {"must_pass": False}]},
            "slices no longer must_pass: incidents",
        ),
        (
            {"slices": [{"by": "label", "margin": 0.3}, INCIDENTS]},
            "slices given a wider margin: label=billing and label=shipping",
        ),
        ({"watch": ["label=billing"]}, "slices now only watched: label=billing"),
        ({"expect": {"label": "contains"}}, "the scorer of label changed"),
        ({"cases": CASES[:-2]}, "2 cases were removed (t018 and t019)"),
        (
            {"cases": [*CASES[:-1], CASES[-1] | {"label": "billing"}]},
            "1 case was relabelled (t019)",
        ),
        ({"cases": [*CASES[:-1], CASES[-1] | {"text": "easy"}]}, "1 case was reworded (t019)"),
        (
            {"cases": [CASES[0] | {"source": "log"}, *CASES[1:]]},
            "slices left by some of their cases: incidents",
        ),
        (
            {
                "margin": 0.01,
                "cases": [case | {"id": "n" + case["id"]} for case in reversed(CASES)],
            },
            None,
        ),
    ],
)
def test_a_looser_gate_is_said_at_the_top(cli, server, change, words):
    suite(server, CASES, **GATE)
    begin()
    suite(server, **{"cases": CASES} | GATE | change)
    top = " ".join(cli("check", "--against", "main").out.split("\n\n")[1].split())
    assert (f"loosens the gate: {words}" in top) if words else ("loosens" not in top)
