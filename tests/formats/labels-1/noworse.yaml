cases: cases.csv
unlabelled: true
labeller: {model: "python:app.py:label", depends_on: app.py}
baseline: {answers: old.csv}
candidates:
  new: {answers: new.csv}
