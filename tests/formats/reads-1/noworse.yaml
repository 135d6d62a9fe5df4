cases: cases.csv
baseline:
  model: python:app.py:pick
  depends_on: [app.py]
