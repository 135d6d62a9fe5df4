# yaml-language-server: $schema=noworse.schema.json
#
# A support desk sorts tickets with the help of a block of examples, most of them written for
# one rare class, chargeback. Can the block be cut? The tickets are model-written and
# model-labelled; put your own in their place, as CSV, JSONL, Parquet or xlsx.

cases: tickets.jsonl
expect: label # the column with the right answer
slices: [label, channel] # each of these groups must be no worse
confirm: 8 # a hosted model is asked again where a case changed, to tell noise from harm

baseline:
  name: all-examples
  model: local # needs no key. For a hosted model, write: openai:gpt-6-luna
  prompt: prompt.md # read by chat models only
  options: teams.yaml
  examples: examples.jsonl

candidates: # each is the baseline, with what it names changed
  two-examples:
    examples: two-examples.jsonl
  sharper-description:
    examples: null
    options: teams-sharper.yaml
  no-examples:
    examples: null
