import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.data import suite, tickets, write
from support.repository import begin, commit, git

import noworse
from noworse.programs import commands
from noworse.programs.environment import variables
from noworse.records.places import Place

GOOD, BAD = "def label(text): return text.split()[-1]\n", "def label(text): return 'billing'\n"
FUNCTION, SHELL = "python:app.py:answer", "command:sh app.sh"
SCRIPT = "read line\nif grep -q good {}; then echo $line | grep -oE 'billing|shipping'; "
SCRIPT += "else echo billing; fi\n"


def app(is_good):
    return (
        "import importlib, os, pathlib, subprocess\n"
        f"def answer(text):\n    return text.split()[-1] if {is_good} else 'billing'\n"
    )


def project(model, files, **arm):
    baseline = {"model": model, "depends_on": ["listed.txt"]} | arm
    config = {"cases": "cases.jsonl", "baseline": {k: v for k, v in baseline.items() if v}}
    begin({"listed.txt": "x", "cases.jsonl": tickets(4), "noworse.yaml": config} | files)


def rates(**options):
    return [arm.metrics[0].rate for arm in noworse.check(**options).arms]


def stored():
    if not Path(".noworse/cache.sqlite").exists():
        return 0
    with closing(sqlite3.connect(".noworse/cache.sqlite")) as cache:
        return cache.execute("SELECT count(*) FROM replies").fetchone()[0]


OPENS = {"app.py": app("open('data/' + 'mo' + 'de').read() == 'good'"), "data/mode": "good"}
IN_A_SHELL = {"app.sh": SCRIPT.format("data/*"), "data/mode": "good"}
UNLISTED = {
    "a module run with -m": (
        "command:python -m pkg.main",
        {
            "pkg/main.py": "import json\nfrom pkg.rules import label\n"
            "print(label(json.loads(input())['text']))",
            "pkg/rules.py": GOOD,
        },
        {"pkg/rules.py": BAD},
    ),
    "importlib": (
        FUNCTION,
        {"app.py": app("importlib.import_module('mode').GOOD"), "mode.py": "GOOD = True"},
        {"mode.py": "GOOD = False"},
    ),
    "a data file": (FUNCTION, OPENS, {"data/mode": "bad"}),
    "a folder's listing": (
        FUNCTION,
        {"app.py": app("len(os.listdir('data')) == 1"), "data/a": "x"},
        {"data/b": "x"},
    ),
    "a page under docs": (
        FUNCTION,
        {"app.py": app("'good' in pathlib.Path('docs', 'a' + '.md').read_text()")}
        | {"docs/a.md": "good"},
        {"docs/a.md": "bad"},
    ),
    "a file that Python does not open": (
        FUNCTION,
        {"app.py": app("os.path.getsize('mode.bin') == 4"), "mode.bin": "good"},
        {"mode.bin": "bad"},
    ),
    "a file that was not there": (
        FUNCTION,
        {"app.py": app("not pathlib.Path('over' + 'ride').exists()")},
        {"override": "x"},
    ),
    "a child process": (
        FUNCTION,
        {"app.py": app("not subprocess.call('grep -q good d*/*', shell=True)"), "data/m": "good"},
        {"data/m": "bad"},
    ),
    "another language": (SHELL, IN_A_SHELL, {"data/mode": "bad"}),
    "an added file": (
        SHELL,
        {"app.sh": SCRIPT.format("$(ls data/* | tail -1)"), "data/a": "good"},
        {"data/b": "bad"},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", UNLISTED)
def test_an_edit_outside_depends_on_is_tested(kind):
    model, files, edit = UNLISTED[kind]
    project(model, files)
    assert rates() == [1]
    commit(edit)
    assert (rates(against="main"), stored()) == ([1, 0.5], 8)
    assert (rates(), stored()) == ([0.5], 8)


@pytest.mark.parametrize(("model", "files"), [(FUNCTION, OPENS), (SHELL, IN_A_SHELL)])
class TestWithAnEmptyCache:
    def test_an_edit_is_tested(self, model, files):
        project(model, files)
        write("data/mode", "bad")
        assert rates(against="main") == [1, 0.5]

    def test_a_readme_passes_with_no_call(self, cli, model, files):
        project(model, files)
        commit({"README.md": "words"})
        ran = cli("check", "--against", "main")
        assert (ran.code, stored()) == (0, 0)
        assert "Nothing was compared" not in ran.said

    def test_labels_and_the_gate_cost_no_call(self, model, files):
        project(model, files)
        rates()
        write("noworse.yaml", Path("noworse.yaml").read_text() + "\n")
        commit({"cases.jsonl": tickets(3), "README.md": "words"})
        assert (rates(), stored()) == ([1], 4)


@pytest.mark.slow
def test_a_file_that_python_never_reads_costs_one_side_once():
    project(FUNCTION, OPENS | {"other.py": GOOD})
    for text in (BAD, ""):
        commit({"other.py": text})
        result = noworse.check(against="main")
        assert (result.candidates[0].unchanged, stored()) == (True, 4)
        assert "This change edits other.py" in result.warnings[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "reading", ["os.getenv('MO' + 'DE')", "{k.lower(): v for k, v in os.environ.items()}['mode']"]
)
def test_a_variable_counts_only_if_it_is_read_and_is_no_key(monkeypatch, reading):
    project(FUNCTION, {"app.py": app(f"os.getenv('SHOP_KEY') and {reading} == 'good'")})
    monkeypatch.setenv("MODE", "good")
    for number in "12":
        monkeypatch.setenv("SHOP_KEY", f"sk-ABCDEFGH{number}")
        monkeypatch.setenv("UNREAD", number)
        assert (rates(), stored()) == ([1], 4)
    monkeypatch.setenv("MODE", "bad")
    result = noworse.check()
    assert result.arms[0].metrics[0].rate == 0.5
    assert "4 cached answers from before a change to MODE" in " ".join(result.notes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [("PROMPT_KEY", "triage_v1", "triage_v2"), ("TOKEN_LIMIT", None, "5")]
    + [(name, "a", "b") for name in ("TERMS", "GITHUB_MODEL", "CI_MODEL", "LLM_PROXY")],
)
def test_a_setting_counts_whatever_its_name_resembles(monkeypatch, name, before, after):
    project(FUNCTION, {"app.py": app(f"os.getenv({name!r}) != {after!r}")})
    if before:
        monkeypatch.setenv(name, before)
    assert rates() == [1]
    monkeypatch.setenv(name, after)
    assert rates() == [0.5]


def test_a_new_untracked_file_is_tested_though_main_is_cached():
    model, files, edit = UNLISTED["an added file"]
    project(model, files)
    assert rates() == [1]
    write("data/b", edit["data/b"])
    for _ in range(2):
        assert (rates(against="main"), stored()) == ([1, 0.5], 8)


def test_the_reports_of_a_run_are_no_change(cli):
    project(SHELL, IN_A_SHELL)
    cli("check", "--out", "reports")
    Path("redirected.txt").touch()
    assert (noworse.check(against="main").candidates[0].unchanged, stored()) == (True, 4)


@pytest.mark.parametrize("name", [".env", "mode.txt"])
def test_a_command_may_read_its_settings_or_an_untracked_file_that_it_names(name):
    project(SHELL, {"app.sh": SCRIPT.format(name), ".gitignore": ".env"})
    write(name, "MODE=good")
    assert (rates(), rates(), stored()) == ([1], [1], 4)
    write(name, "MODE=bad")
    assert rates() == [0.5]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "files"),
    [
        (SHELL, {"app.sh": SCRIPT.format("lib.py")}),
        ("python:app.py:answer", {"app.py": app("importlib.import_module('lib').M == 'good'")}),
    ],
)
def test_a_file_that_the_suite_names_may_be_the_programs_too(model, files):
    project(model, files | {"lib.py": "P = 'x'\nM = 'good'"}, prompt="python:lib.py:P")
    write("lib.py", "P = 'x'\nM = 'bad'")
    assert rates(against="main") == [1, 0.5]


def test_a_service_may_run_any_tracked_file(cli, server):
    server.script = lambda seen: {"answer": Path("rules.py").read_text().strip()}
    project(server.url, {"rules.py": "billing"})
    assert rates() == [0.5]
    commit({"README.md": "words"})
    assert cli("check", "--against", "main").code == 0
    commit({"rules.py": "neither"})
    assert "would never run" in cli.refuses("check", "--against", "main")
    assert rates() == [0]


@pytest.mark.slow
def test_a_read_only_cache_keeps_its_record_of_reads(monkeypatch, tmp_path_factory):
    project(FUNCTION, OPENS)
    rates()
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    write("data/mode", "bad")
    assert rates() == [0.5]
    write("data/mode", "good")
    assert noworse.check().arms[0].usage.cached == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "files"),
    [
        (FUNCTION, {"app.py": app("'good' in open('data/mode').read()")}),
        (SHELL, {"app.sh": SCRIPT.format("data/*")}),
    ],
)
def test_an_acceptance_ends_when_a_file_that_the_program_reads_changes(cli, model, files):
    arms = {
        "baseline": {"model": "python:old.py:label", "depends_on": ["old.py"]},
        "candidates": {"new": {"model": model, "depends_on": ["old.py"]}},
    }
    config = {"cases": "cases.jsonl", "minimums": {"*": 0.9}} | arms
    begin(files | {"old.py": GOOD, "cases.jsonl": tickets(4), "noworse.yaml": config})
    commit({"data/mode": "bad"})
    assert cli("check").code == 1
    cli("decide", "new", "--accept", "--why", "cheaper")
    commit({"README.md": "words"})
    assert (cli("check").code, cli("check", "--fresh").code) == (0, 0)
    commit({"data/mode": "worse"})
    assert cli("check").code == 1


@pytest.mark.slow
def test_a_file_of_settings_may_name_the_docs():
    source = app("open(__import__('json').load(open('app.json'))['page']).read() == 'good'")
    project(FUNCTION, {"app.py": source, "app.json": '{"page": "docs/a"}', "docs/a": "good"})
    write("docs/a", "bad")
    assert rates(against="main") == [1, 0.5]


def test_a_listed_file_may_name_the_docs():
    files = {"app.sh": ". ./lib.sh", "lib.sh": SCRIPT.format("docs/a"), "docs/a": "good"}
    project(SHELL, files, depends_on=["lib.sh"])
    write("docs/a", "bad")
    assert rates(against="main") == [1, 0.5]


def test_a_script_may_not_name_todays_file_by_its_full_path(cli):
    project(SHELL, IN_A_SHELL | {"app.sh": SCRIPT.format(Path("data").resolve() / "*")})
    write("data/mode", "bad")
    assert "The old side read today's data/mode" in cli.refuses("check", "--against", "main")


@pytest.mark.slow
@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_tested(mark):
    project(FUNCTION, OPENS)
    git("update-index", mark, "data/mode")
    write("data/mode", "bad")
    assert rates(against="main") == [1, 0.5]


@pytest.mark.slow
def test_a_folder_in_params_may_be_read():
    source = app("open(folder + '/a').read() == 'good'").replace("(text)", "(text, folder)")
    project(FUNCTION, {"app.py": source, "docs/a": "good"}, params={"folder": "docs"})
    write("docs/a", "bad")
    assert rates(against="main") == [1, 0.5]


@pytest.mark.slow
def test_a_pattern_in_the_source_may_match_the_docs():
    source = app("next(pathlib.Path().rglob('*.md')).read_text() == 'good'")
    project(FUNCTION, {"app.py": source, "docs/a.md": "good"})
    commit({"docs/a.rst": "words"})
    assert (noworse.check(against="main").verdict, stored()) == ("ship", 0)
    commit({"docs/a.md": "bad"})
    assert rates(against="main") == [1, 0.5]


@pytest.mark.parametrize(
    ("model", "files"),
    [
        (FUNCTION, {"app.py": app("'good' not in open('noworse.yaml').read()")}),
        (SHELL, {"app.sh": SCRIPT.replace("if ", "if ! ").format("noworse.yaml")}),
    ],
)
def test_a_program_may_read_the_suite(model, files):
    project(model, files)
    write("noworse.yaml", Path("noworse.yaml").read_text() + "\n# good")
    assert rates(against="main") == [1, 0.5]


@pytest.mark.slow
def test_a_suite_that_was_seen_to_be_read_is_not_passed(cli):
    project(FUNCTION, {"app.py": app("open('no' + 'worse.yaml').read()")})
    assert rates() == [1]
    write("noworse.yaml", Path("noworse.yaml").read_text() + "\n")
    assert "reads noworse.yaml, which this change" in cli.refuses("check", "--against", "main")


def test_a_jobs_own_variables_cost_no_call(monkeypatch):
    names = ["GITHUB_RUN_ID", "GITHUB_SHA", "GITHUB_REF_NAME", "GITHUB_ACTIONS", "no_proxy"]
    project(FUNCTION, {"app.py": app(f"all(map(os.getenv, {names}))")})
    for job in "12":
        for name in names:
            monkeypatch.setenv(name, job)
        assert (rates(), stored()) == ([1], 4)


@pytest.mark.slow
def test_a_readme_that_was_seen_to_be_read_is_not_passed(cli):
    source = app("next(pathlib.Path().glob('R*')).read_text() == 'good'")
    project(FUNCTION, {"app.py": source, "README.md": "good"})
    assert rates() == [1]
    write("README.md", "bad")
    assert "reads README.md, which this change edits" in cli.refuses("check", "--against", "main")


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"stop_early": True}, {"fresh": True}])
def test_asking_about_the_machine_hides_no_read(options):
    project(FUNCTION, {"app.py": app("[__import__('platform').processor()]"), "other.py": GOOD})
    write("other.py", BAD)
    assert noworse.check(against="main", **options).candidates[0].unchanged


def test_a_file_that_the_program_writes_is_no_input():
    project(FUNCTION, {"app.py": app("open('log', 'a').write('x') and open('log').read(0) == ''")})
    assert (rates(), rates(), stored()) == ([1], [1], 4)


@pytest.mark.slow
def test_answers_stored_without_their_reads_serve_until_a_file_changes():
    project(FUNCTION, OPENS)
    rates()
    with closing(sqlite3.connect(".noworse/cache.sqlite")) as cache:
        cache.executescript("DROP TABLE reads; DROP TABLE readers")
    assert (rates(), stored()) == ([1], 4)
    write("data/mode", "bad")
    assert rates() == [0.5]


@pytest.mark.slow
def test_the_old_side_may_not_read_todays_file_by_its_full_path(cli):
    project(
        FUNCTION, {"app.py": app(f"open({str(Path('mode').absolute())!r}).read()"), "mode": "x"}
    )
    write("mode", "")
    assert "The old side read today's mode" in cli.refuses("check", "--against", "main")


@pytest.mark.parametrize(("model", "files"), [(FUNCTION, OPENS), (SHELL, IN_A_SHELL)])
def test_a_run_resumes_only_while_an_untracked_file_is_as_it_was(monkeypatch, model, files):
    project(model, {n: text for n, text in files.items() if n != "data/mode"}, depends_on=None)
    write("data/mode", "good")
    monkeypatch.setattr("noworse.running.reuse.OpenRun.finish", lambda run: None)  # as after Ctrl-C
    assert (rates(), rates(), stored()) == ([1], [1], 4)
    write("data/mode", "bad")
    assert rates() == [0.5]


@pytest.mark.parametrize(
    ("link", "target", "ignored"),
    [
        ("node_modules/@x/pkg", "../../packages/pkg", "node_modules"),
        ("node_modules/@x/pkg", "{top}/packages/pkg", "node_modules"),
        ("pkg", "packages/pkg", "/pkg"),
        ("pkg", "{top}/packages/pkg", "nothing"),
    ],
)
def test_a_link_leads_to_the_sides_own_files(link, target, ignored):
    Path(link).parent.mkdir(parents=True, exist_ok=True)
    Path(link).symlink_to(target.format(top=Path.cwd()))
    script = "test -f node_modules/other/index || exit 1\n" + SCRIPT.format(f"{link}/mode")
    files = {"app.sh": script, "packages/pkg/mode": "good", "node_modules/other/index": "x"}
    project(SHELL, files | {".gitignore": ignored}, depends_on=["packages"])
    write("packages/pkg/mode", "bad")
    assert rates(against="main") == [1, 0.5]


class TestWhereLinksAreRefused:
    @pytest.fixture(autouse=True)
    def no_links(self, monkeypatch):
        def refuse(*arguments, **options):
            raise OSError(1314, "A required privilege is not held by the client")

        monkeypatch.setattr(Path, "symlink_to", refuse)

    @pytest.mark.slow
    def test_ignored_files_are_copied(self):
        project(FUNCTION, OPENS | {".gitignore": "data"}, depends_on=None)
        assert rates(against="main") == [1, 1]

    def test_a_copy_is_still_no_earlier_version(self, cli, server):
        suite(server, baseline={"prompt": "made.md"})
        begin({".gitignore": "made.md", "made.md": "x"})
        assert "has no earlier version" in cli.refuses("check", "--against", "main")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["P = open('made.py').read()", "from made import P"])
def test_a_prompt_made_from_an_ignored_file_is_refused(cli, server, source):
    suite(server, baseline={"prompt": "python:prompts.py:P"})
    begin({".gitignore": "made.py", "made.py": "P = 'x'", "prompts.py": source})
    assert 'reads "made.py", which git ignores' in cli.refuses("check", "--against", "main")
    git("switch", "main")
    commit({"prompts.py": f"{source}\nP = 'written out'"})
    assert cli("check", "--against", "main").code == 0


def test_a_clean_main_says_that_nothing_was_compared(cli, server):
    suite(server)
    begin()
    git("switch", "main")
    said = cli("check", "--against", "main").said
    assert "Nothing was compared with main: this commit is already on it" in said


def test_a_system_python_does_not_reorder_the_path(monkeypatch, tmp_path):
    for folder in ("mine", "usr/bin"):
        write(f"{folder}/node", "")
        Path(folder, "node").chmod(0o755)
    for name in ("VIRTUAL_ENV", "NOWORSE_PYTHON"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "executable", str(Path("usr/bin/python").absolute()))
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path("mine").absolute()), "/nowhere"]))
    found = shutil.which("node", path=variables(Place(Path.cwd()))["PATH"])
    assert Path(found).parent.name == "mine"


def test_a_backslash_stays_on_windows(monkeypatch):
    monkeypatch.setattr(commands, "_IS_WINDOWS", True)
    command = commands.Command(r'sh scripts\app.py "C:\a b\" #1', Place(Path.cwd()), "Arm")
    assert command.written_words == ["sh", r"scripts\app.py", "C:\\a b\\", "#1"]
