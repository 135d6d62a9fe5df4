"""The script that a team would write in place of `compare`: no statistics, and one report."""

import sys

import pandas as pd


def read(name: str) -> pd.DataFrame:
    frame = pd.read_json(name, lines=True) if name.endswith(".jsonl") else pd.read_csv(name)
    frame["right"] = frame["predicted"] == frame["gold"]
    return frame


old, new = map(read, sys.argv[1:])
both = old.merge(new[["id", "predicted", "right"]], on="id", suffixes=("_old", "_new"))
both["broke"] = both["right_old"] & ~both["right_new"]
both["fixed"] = ~both["right_old"] & both["right_new"]
print(both.groupby("group")[["right_old", "right_new", "broke", "fixed"]].mean())
both[both["broke"]].to_csv("regressions.csv", index=False)
