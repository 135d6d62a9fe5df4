{
 "cases": "cases.jsonl",
 "baseline": {
  "model": "openai:m",
  "base_url": "http://127.0.0.1:39947/v1",
  "prompt": {
   "text": "old"
  },
  "price": {
   "request": 0.01
  }
 },
 "candidates": {
  "new": {
   "prompt": {
    "text": "new"
   }
  }
 }
}