# yaml-language-server: $schema=noworse.schema.json
#
# A help desk answers questions from a staff handbook, in English and Chinese, and should refuse
# when the handbook is silent. Can its search match words in place of characters? The documents
# and questions are model-written and model-labelled; put your own in their place.

cases: questions.jsonl
expect: {must_say: contains} # phrases that a right answer has, or the refusal
slices: [language] # each of these groups must be no worse

# Uncomment to have a judge also score each answer's correctness, and its faithfulness to the
# passages retrieved.
# judge: openai:gpt-6-luna

baseline:
  name: by-characters
  model: python:retrieval.py:by_characters # needs no key
  depends_on: [documents] # answers are reused until these or the code change

candidates: # each is the baseline, with what it names changed
  by-words:
    model: python:retrieval.py:by_words
