"""Model-written tickets on several topics and in several languages, with chosen ones broken."""

import random

WORDS = {
    "card": "card declined shop terminal chip contactless pin blocked",
    "refund": "refund returned order money back waiting seller parcel",
    "login": "login password reset code app locked account email",
    "transfer": "transfer sent bank abroad pending fee recipient rate",
    "german": "ich nicht bitte meine kann habe und Konto Karte Geld warum ist wurde die",
    "chinese": "我的 账户 无法 登录 请问 退款 为什么 银行卡 没有 收到",
}
ENGLISH = ("card", "refund", "login", "transfer")
_COMMON = "my the is was please help why not can I a to today again still"


def text(topic, luck):
    words = luck.sample(WORDS[topic].split(), 4 if topic in ENGLISH else 7)
    if topic in ENGLISH:
        words += luck.sample(_COMMON.split(), 4)
    luck.shuffle(words)
    return ("" if topic == "chinese" else " ").join(words)


def inbox(harmed=("german",), *, size=24, cases=1000, noise=0.03, seed=0, columns=None):
    """Both arms' rows, and each harmed topic's ids. Elsewhere a few break, and more are fixed."""
    luck = random.Random(seed)
    topics = [topic for topic in harmed for _ in range(size)]
    topics += luck.choices(ENGLISH, k=cases - len(topics))
    luck.shuffle(topics)
    old, new, ids = [], [], {topic: set() for topic in harmed}
    for row, topic in enumerate(topics):
        case = {"id": f"t{row:04}", "text": text(topic, luck), "gold": "a"}
        case |= columns(topic, luck) if columns else {}
        chance = luck.random()
        before, after = chance < 1 - 1.5 * noise, chance > noise
        if topic in ids:
            before, after = True, False
            ids[topic].add(case["id"])
        old.append(case | {"predicted": "a" if before else "b"})
        new.append(case | {"predicted": "a" if after else "b"})
    return old, new, ids
