# yaml-language-server: $schema=noworse.schema.json
#
# A sales team reads three fields from each lead. Every field is checked apart, so a gain in one
# cannot hide a loss in another. The leads are model-written and model-labelled; put your own in
# their place, as CSV, JSONL, Parquet or xlsx.

cases: leads.jsonl
expect: [segment, intent, next_action] # a chat model answers with a JSON object of these
slices: [segment]
minimums: { intent: 0.7 } # block below this, whatever the baseline does
confirm: 8 # a hosted model is asked again where a case changed, to tell noise from harm

baseline:
  name: with-examples
  model: local # needs no key. For a hosted model, write: openai:gpt-6.1-sol
  prompt: prompt.md # read by chat models only
  options: fields.yaml
  examples: examples.jsonl

candidates: # each is the baseline, with what it names changed
  no-examples:
    examples: null
  # cheaper: { model: "openai:gpt-6-luna" }
  # from-a-file: { answers: answers.csv } # with the columns id, segment, intent and next_action
