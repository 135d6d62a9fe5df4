# yaml-language-server: $schema=noworse.schema.json
#
# An agent refunds and cancels orders. When the bank times out, it looks at the order before it
# pays again. Can it save that step, and just retry? The requests are model-written and
# model-labelled; put your own in their place.

cases: requests.jsonl
expect:
  actions: # the calls that change something, unless they failed, must be the gold's
    scorer: actions
    only: ["pay_*", "cancel_*"]
    failed: "^Error"
  steps: {scorer: value, path: steps, better: lower, range: [0, 10]}
slices: [bank] # each of these groups must be no worse

# With a real model, uncomment to count a case as right only if all four runs are.
# repeats: 4
# combine: all

baseline:
  name: look-first
  model: python:agent.py:agent # needs no key, and runs its own tools
  depends_on: [agent.py] # answers are reused until this changes
  params: {after_timeout: look}

candidates: # each is the baseline, with what it names changed
  just-retry:
    params: {after_timeout: retry}
