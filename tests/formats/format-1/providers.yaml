{
 "cases": "tickets.jsonl",
 "baseline": {
  "model": "local",
  "options": [
   "billing",
   "shipping"
  ]
 },
 "candidates": {
  "openai": {
   "model": "openai:m",
   "base_url": "http://127.0.0.1:45809/v1"
  },
  "openai-responses": {
   "model": "openai-responses:m",
   "base_url": "http://127.0.0.1:45809/v1"
  },
  "anthropic": {
   "model": "anthropic:m",
   "base_url": "http://127.0.0.1:45809/v1"
  },
  "systemone": {
   "model": "systemone:m",
   "base_url": "http://127.0.0.1:45809/v1"
  },
  "own": {
   "model": "python:app.py:pick",
   "depends_on": "app.py"
  }
 }
}