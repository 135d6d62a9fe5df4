from pathlib import Path

import pytest
from support.data import read_csv
from support.traffic import lines


@pytest.mark.slow
def test_the_template_is_a_log_whose_cases_all_have_a_label(cli):
    *_, command = cli("init", "traffic", "desk").said.partition("noworse ")
    assert "desk/suite/candidate-tools.json" in cli(*command.split()).said
    assert "A chargeback." in Path("desk/suite/candidate-tools.json").read_text()
    labelled = [row["id"] for row in read_csv("desk/labels.csv")]
    assert labelled == [case["id"] for case in lines(folder="desk/suite")]
    assert cli("check", "desk/suite", "--dry-run").code == 0
