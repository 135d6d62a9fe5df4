# yaml-language-server: $schema=noworse.schema.json
#
# A support desk sorts tickets with the help of a block of examples, which has grown long. Can
# it be cut? The tickets and examples are model-written and model-labelled; put your own in their
# place, as CSV, JSONL, Parquet or xlsx.
#
#   noworse check --arm first-half
#   noworse why
#   noworse shrink --block examples/order_status --block examples/account_access \
#     --enough 30% --search-share 20%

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
  first-half:
    examples: first-half.jsonl
  no-examples:
    examples: null
