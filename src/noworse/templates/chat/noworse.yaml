# yaml-language-server: $schema=noworse.schema.json
#
# A shop's support bot is to be briefer. No question has one right answer, so a judge says which of
# two is better. The questions and the recorded answers are model-written; put your own in their place.

cases: questions.jsonl
expect:
  helpful:
    scorer: prefer
    criteria: The answer says where the customer can act. Of two that do, the briefer is better.
  short: {scorer: max_words, value: 50, margin: 0.1, slice_margin: 0.15} # wide, for 60 cases
slices: [topic] # each of these groups must be no worse

# A rule that stands in for a model, so that this runs with no key. Replace it, as in
# `judge: openai:gpt-6-luna`, or take it out and choose yourself, with `noworse label`.
judge: {model: "python:stand_in_judge.py:compare", depends_on: [stand_in_judge.py]}

baseline:
  name: today
  answers: answers-today.jsonl # or a `model` with its `prompt`

candidates:
  brief:
    answers: answers-brief.jsonl
