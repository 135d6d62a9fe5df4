"""What programs may rely on, one item a line.

Run this file to add what is new to `promised.txt`. It never takes a line away.
"""

import inspect
import io
import json
import pkgutil
import re
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec.inspect as shapes
from ruamel.yaml import YAML
from typer.main import get_command

import noworse
from noworse.api import GateOptions
from noworse.cli import main
from noworse.records.results import EXIT_CODES
from noworse.suite.config import SuiteConfig

PROMISED = Path(__file__).with_name("promised.txt")
ACTION = Path(noworse.__file__).parents[2] / "action.yml"

# The class that each command prints with --json, and where in the result it stands.
RESULTS = {
    "ab analyze": {"": "Analysis"},
    "ab assign": {"": "Assigned"},
    "ab plan": {"": "Planned"},
    "ablate": {"": "Ablation"},
    "ablate --dry-run": {"": "Forecast"},
    "blocks": {"blocks[]": "BlockCost"},
    "cache": {"": "Contents"},
    "cache clear": {"": "Contents"},
    "cache show": {"": "Contents"},
    "check": {"": "Findings"},
    "compare": {"": "Findings"},
    "cost": {"": "Costs"},
    "decide": {"": "Decision"},
    "demo": {"": "Findings"},
    "history": {"": "History"},
    "import": {"": "Imported"},
    "label": {"": "Findings"},
    "log": {"live_tests[]": "LiveTest", "pools[]": "Pool", "events[]": "Event"},
    "pin": {"": "NewPin"},
    "plan": {"": "Plan"},
    "predict": {"": "Prediction"},
    "review": {"": "Unblinded"},
    "set add": {"": "Added"},
    "set agree": {"": "Agreement"},
    "set freeze": {"": "Freeze"},
    "set lint": {"": "Lint"},
    "set relabel": {"": "Relabelled"},
    "set status": {"": "SetStatus"},
    "shrink": {"": "Shrinking"},
    "tools": {"": "ToolReport"},
    "why": {"": "Explanation"},
}
# These print a plain dict, so they are run, on the `tools` template.
PLAIN_RESULTS = ("blocks", "check --dry-run", "log", "tools --pick unlabelled.jsonl")


def commands(command=None, name=""):
    command = command or get_command(main.application())
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}".strip())


def _command_line():
    for name, command in commands():
        name = f"noworse {name}".strip()
        yield f"command {name}"
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        for place, argument in enumerate(arguments, 1):
            yield f"argument {name} {place}"
            if not argument.required:
                yield f"argument {name} {place} may be left out"
        for option in command.params:
            for flag in (*option.opts, *option.secondary_opts) if option not in arguments else ():
                yield f"flag {name} {flag}{'' if option.is_flag else ' VALUE'}"


def _exit_codes():
    others = {"bad input": main.BAD_INPUT, "bug": main.OUR_BUG, "interrupted": main.INTERRUPTED}
    return [f"exit {code} {meaning}" for meaning, code in (EXIT_CODES | others).items()]


def _action():
    action = YAML(typ="safe").load(ACTION)
    return [f"action {part} {name}" for part in ("inputs", "outputs") for name in action[part]]


def _suite_keys(schema, definitions, path=""):
    if reference := schema.get("$ref"):
        schema = definitions[reference.rpartition("/")[2]]
    for value in schema.get("enum", ()):
        yield f"suite {path} = {value}"
    for choice in schema.get("anyOf", ()):
        yield from _suite_keys(choice, definitions, path)
    for part, mark in (("items", ""), ("additionalProperties", ".*")):
        if isinstance(schema.get(part), dict):
            yield from _suite_keys(schema[part], definitions, path + mark)
    for key, inner in schema.get("properties", {}).items():
        yield f"suite {_joined(path, key)}"
        yield from _suite_keys(inner, definitions, _joined(path, key))


def _joined(path, key):
    return f"{path}.{key}" if path else key


@cache
def _classes():
    """By name, so that a class may move."""
    found = {}
    for module in pkgutil.walk_packages(noworse.__path__, "noworse."):
        if re.match(r"noworse\.(commands|workflows|ledger|records)\.", module.name):
            for name, value in vars(import_module(module.name)).items():
                if inspect.isclass(value) and value.__module__ == module.name:
                    found.setdefault(name, []).append(value)
    return found


def _class_named(name):
    [found] = _classes()[name]
    return found


def _json_keys(shape, path, command):
    if isinstance(shape, shapes.UnionType):
        for choice in shape.types:
            yield from _json_keys(choice, path, command)
    elif isinstance(shape, shapes.CollectionType):
        yield from _json_keys(shape.item_type, f"{path}[]", command)
    elif isinstance(shape, shapes.DictType):
        yield from _json_keys(shape.value_type, f"{path}.*", command)
    elif isinstance(shape, shapes.LiteralType):
        yield from (f"{path} = {value}" for value in shape.values)
    elif hasattr(shape, "fields"):
        if shape.cls.__name__ == "Findings" and command != "check":
            yield f"{path} is as for check".strip()
            return
        if getattr(shape, "tag_field", None):
            yield _joined(path, shape.tag_field)
        for field in shape.fields:
            yield _joined(path, field.encode_name)
            yield from _json_keys(field.type, _joined(path, field.encode_name), command)


def _subclasses(kind):
    return [one for child in kind.__subclasses__() for one in (child, *_subclasses(child))]


def _json():
    for command, parts in RESULTS.items():
        for path, name in parts.items():
            kind = _class_named(name)
            if name == "Event":
                kinds = {f"{path}({one.__name__.lower()})": one for one in _subclasses(kind)}
            else:
                kinds = {path: kind}
            for place, one in kinds.items():
                keys = _json_keys(shapes.type_info(one), place, command)
                yield from (f"json {command}: {key}" for key in keys)
    with TemporaryDirectory() as folder, chdir(folder):
        _printed("init tools")
        for command in PLAIN_RESULTS:
            result = json.loads(_printed(f"{command} --json"))
            keys = [*result, *(f"requests[].{key}" for key in _first_request(result))]
            yield from (f"json {' '.join(command.split()[:2])}: {key}" for key in keys)


def _first_request(result):
    requests = result.get("requests")
    return requests[0] if isinstance(requests, list) else ()


def _printed(command):
    out, err = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main.run(command.split())
    assert code == 0, err.getvalue()
    return out.buffer.getvalue()


def _arguments(name, function):
    for place, one in enumerate(inspect.signature(function).parameters.values(), 1):
        if one.name == "self":
            continue
        if one.kind is one.VAR_KEYWORD:
            yield from (f"python {name}({key}=)" for key in GateOptions.__annotations__)
        elif one.kind is one.VAR_POSITIONAL:
            yield f"python {name}(*) from place {place}"
        else:
            yield f"python {name}({one.name}=)"
            if one.kind is not one.KEYWORD_ONLY:
                yield f"python {name}({one.name}=) in place {place}"
            if one.default is not one.empty:
                yield f"python {name}({one.name}=) may be left out"


def _python():
    for name in noworse.__all__:
        value = getattr(noworse, name)
        yield f"python {name}"
        if not inspect.isclass(value):
            yield from _arguments(name, value)
            continue
        members = {*dir(value), *getattr(value, "__dataclass_fields__", ())} - {*dir(Exception)}
        for member in members:
            if not member.startswith("_"):
                yield f"python {name}.{member}"
                if inspect.isfunction(method := getattr(value, member, None)):
                    yield from _arguments(f"{name}.{member}", method)


@cache
def offered():
    schema = SuiteConfig.model_json_schema()
    suite = _suite_keys(schema, schema["$defs"])
    return {*_command_line(), *_exit_codes(), *_action(), *suite, *_json(), *_python()}


def promised():
    return set(PROMISED.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    before = promised()
    lines = sorted(before | offered())
    PROMISED.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
    print("\n".join(sorted(offered() - before)) or "Nothing is new.")
