"""A refund desk: a tool loop with real tools, and a few rules in place of a language model."""

import json
import re
from typing import Any

Json = dict[str, Any]
MOST_STEPS = 10
TIMEOUT = "Timeout: the bank did not confirm."


class Shop:
    """The tools. Each case gets a shop of its own, so that no case sees another's refunds."""

    def __init__(self, order: Json, bank: str) -> None:
        self.order, self.bank, self.tries = order, bank, 0
        self.refunds: list[int] = []

    def get_order(self, order_id: str) -> str:
        if order_id != self.order["id"]:
            return "Error: there is no such order."
        return json.dumps(self.order | {"refunded": sum(self.refunds)})

    def pay_refund(self, order_id: str, amount: int) -> str:
        self.tries += 1
        if self.bank == "busy" and self.tries == 1:
            return "Error: the bank is busy. Nothing was paid."
        self.refunds.append(amount)
        return TIMEOUT if self.bank == "slow" and self.tries == 1 else "Paid."

    def cancel_order(self, order_id: str) -> str:
        self.order = self.order | {"status": "cancelled"}
        return "Cancelled."


def agent(text: str, order: Json, bank: str, after_timeout: str) -> Json:
    shop, messages = Shop(order, bank), [{"role": "user", "content": text}]
    for _ in range(MOST_STEPS):
        reply = model(messages, after_timeout)  # put your own model's call here
        messages.append(reply)
        if not reply.get("tool_calls"):
            break
        for call in reply["tool_calls"]:
            tool = getattr(shop, call["function"]["name"])
            result = tool(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return {"answer": reply["content"], "messages": messages}


def model(messages: list[Json], after_timeout: str) -> Json:
    """The next message, as Chat Completions would give it."""

    def say(words: str) -> Json:
        return {"role": "assistant", "content": words}

    def call(name: str, **arguments: int) -> Json:
        function = {"name": name, "arguments": json.dumps({"order_id": order_id, **arguments})}
        made = {"id": f"call{len(messages)}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [made]}

    request, last = messages[0]["content"], messages[-1]["content"]
    order_id = re.findall(r"A\d+", request)[0]
    if len(messages) == 1 or (last == TIMEOUT and after_timeout == "look"):
        return call("get_order")
    if last == "Cancelled.":
        return say("Your order is cancelled.")
    orders = [json.loads(m["content"]) for m in messages if (m["content"] or "").startswith("{")]
    if not orders:
        return say("I cannot find that order.")
    order = orders[-1]
    if last == "Paid." or order["refunded"]:
        return say(f"I have refunded ${order['total']}.")
    if "cancel" in request.lower() and order["status"] == "placed":
        return call("cancel_order")
    if "refund" in request.lower() and order["status"] == "returned":
        return call("pay_refund", amount=order["total"])
    return say(f"Your order is {order['status']}, so I have changed nothing.")
