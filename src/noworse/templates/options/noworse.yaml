# yaml-language-server: $schema=noworse.schema.json
#
# Which tickets may the model route by itself? Some lie between two teams. They are model-written
# and model-labelled; put your own in their place.

cases: tickets.jsonl
expect: team
slices: [kind, team]

orders: 3 # ask each ticket with the teams in three orders
threshold: 0.9 # below this confidence, a person takes the ticket
required_accuracy: 90% # and which threshold can be proved to hold this?
confirm: 8 # a hosted model is asked again where a case changed, to tell noise from harm

baseline:
  name: router
  # `local` needs no key, and has no order bias. For a decision model that may, change this line:
  #   model: systemone:jev-latest   (hosted; for llama.cpp, add base_url: http://127.0.0.1:9931)
  model: local
  options: teams.yaml
  examples: examples.jsonl
