import json

import pytest
from support.data import by_slice

import noworse

VERDICTS = [
    ("llmdrift", "gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613", "kind", 1, {"composite"}),
    ("llmdrift", "gpt-4-0314", "gpt-4-0613", "kind", 1, {"overall", "prime"}),
    (
        "mmlu_pro",
        "gemini-1.5-flash-002",
        "gemini-1.5-pro-002",
        "category",
        1,
        {"math", "chemistry"},
    ),
    (
        "bfcl",
        "Qwen3-8B",
        "Qwen3-4B-Instruct-2507",
        "category",
        1,
        {"overall", "live_irrelevance", "live_multiple", "parallel"},
    ),
    ("bfcl", "Qwen3-4B-Instruct-2507", "Qwen3-8B", "category", 3, set()),
]


@pytest.mark.parametrize(("folder", "old", "new", "column", "code", "worse"), VERDICTS)
def test_right_verdict(cli, public_data, folder, old, new, column, code, worse):
    files = [public_data / folder / f"{name}.csv" for name in (old, new)]
    ran = cli("compare", *files, "--slice", column, "--json")
    checks = ran.json["candidates"][0]["checks"]
    assert ran.code == code
    assert {c["slice"].get(column, "overall") for c in checks if c["status"] == "worse"} == worse
    assert worse or sum(c["status"] == "thin" for c in checks) == 4


@pytest.mark.parametrize("folder", ["llmdrift", "mmlu_pro", "bfcl"])
def test_counts_equal_those_computed_separately(public_data, folder):
    pairs = json.loads((public_data / folder / "expected.json").read_text())["pairs"]
    assert pairs
    for pair in pairs:
        old, new = (public_data / folder / pair[side] for side in ("before", "after"))
        column = pair["slice_column"]
        forward, back = (
            noworse.compare(old, new, slices=column),
            noworse.compare(new, old, slices=column),
        )
        expected = {f"{column}={name}": counts for name, counts in pair["slices"].items()}
        expected["overall"] = pair["overall"]
        assert by_slice(forward).keys() == expected.keys()
        for name, counts in expected.items():
            check, mirror = by_slice(forward)[name], by_slice(back)[name]
            assert (check.n, check.broke, check.fixed) == (
                counts["n"],
                counts["broke"],
                counts["fixed"],
            )
            assert (mirror.fixed, mirror.broke) == (counts["broke"], counts["fixed"])
            assert check.baseline == pytest.approx(counts["acc_before"], abs=1e-6)
            assert check.candidate == pytest.approx(counts["acc_after"], abs=1e-6)
        pooled = forward.candidates[0].pooled[0]
        assert pooled.mcnemar_p == pytest.approx(pair["overall"]["p_two_sided"], rel=1e-9, abs=0)
