# yaml-language-server: $schema=noworse.schema.json
#
# An assistant picks among seven tools. Can the longest description be cut without sending requests
# to the wrong one? The requests are model-written and model-labelled; put your own in their place.
# `noworse tools` shows what each tool costs, and what the cut removes.

cases: requests.jsonl
expect: { tool: tool } # the right tool's name; a list if several are; empty if none
slices: # "no tool" is always a slice too
  - { name: email vs documents, where: { tool: [search_email, search_documents] } }
  - { name: task vs event, where: { tool: [create_task, create_event] } }
budget: { tool_tokens: 1400 } # for the whole list
traffic: { requests_per_day: 20000 }
confirm: 8 # a hosted model is asked again where a case changed, to tell noise from harm

baseline:
  name: full
  model: local # needs no key. For a hosted model, write: openai-responses:gpt-6-luna
  tools: tools.json # or list a server's: "mcp:python server.py"
  examples: examples.jsonl # `local` needs a few; a chat model may do without

candidates: # each is the baseline, with what it names changed
  short:
    tools: tools-short.json
