"""Which ledger serves a folder."""

import os
from pathlib import Path

from noworse.ledger.store import Ledger
from noworse.programs.environment import project_root
from noworse.records.places import Place


def ledger_at(folder: Path) -> Ledger:
    # With its `..` left in, app/../evals would count as inside app, and take that project's ledger.
    home = Path(os.path.normpath(folder.absolute()))
    return Ledger(home, project_root(Place(home)))
