{
 "cases": "cases.v1.1.jsonl",
 "judge": {
  "model": "openai:j",
  "base_url": "http://127.0.0.1:45809/v1"
 },
 "baseline": {
  "name": "single-shot",
  "answers": "before.jsonl"
 },
 "candidates": {
  "roaming-agent": {
   "answers": "after.jsonl"
  }
 },
 "blind": true
}