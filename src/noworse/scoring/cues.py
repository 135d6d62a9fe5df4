"""The wording that tells a result from working, a remark or a hedge."""

import re

from noworse.scoring.latex import UNKNOWN


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# The parts of a reply

SENTENCE_END = re.compile(r"(?<=[.!?])(?<!Rs\.)(?<!pprox\.)(?<!\.\.)\s+(?![a-z])|[。।]|\n")
LIST_ITEM = re.compile(r"^[ #*]{0,8}(?:[-*•]|\d{1,2}[.)]) +(?=\S)", re.MULTILINE)
# Digits that name or describe something: "Step 2", "[3]", "to 2 decimals".
LABELS = _words(
    r"(?<!\bis )(?<!answer: )"
    r"\b(?:step|method|part|case|option|question|problem|page|table|figure) #?\d+\b(?![.,]\d)"
    r"|(?<=[\w.])(?<!\bis) ?\[\d{1,2}\]|https?://\S+|~~[^~\n]{1,80}~~"
    r"|\bto \d+ (?:decimals?|significant|d\.?p|s\.?f)\b|\(confidence[^()\n]{0,20}\)"
)
YEAR = _words(r"\b(?:in|since|as of) (?:19|20)\d\d\b")

# Marks

BOX = _words(r"<answer>\s*+((?:(?!<answer>).){0,500}?)\s*</answer>")
STATED = _words(
    r"(?:\banswer(?: to (?:the|this|your) \w+)?[* ]*(?:is\b|=)|^####(?= *\S*\d)|答案[是为:]|答えは"
    r"|^\W*(?:(?:the|my|final|correct) )*(?:answer|antwort|réponse|respuesta)[* ]*:)[*: ]*"
)
LEADS_TO_A_VALUE = _words(r"[\W_]*(?:(?:about|approximately|roughly|exactly|[a-z] ?=) ?)?\W*")
# In these patterns, # stands for a box or a numeral.
QUALIFIES_A_BOX = _words(
    rf"\b(?:not|or|than|least|most|under|over) #|#\W*or\b|# ?[-+×/^] ?\d|[-\d]#|{UNKNOWN}\(*#"
)
# "x^2 = 9" does not say that the answer is 9.
UNSOLVED = re.compile(r"^(?=[^=]*[a-z])[^=]*[-+^\d][^=]*=|\d(?:ab|xy| i)\b")

# What a sentence does

RETRACTION = _words(
    r"(?:^\W*|[,;—(-] ?|\.\.\. ?|\b(?:but|oh|no) )"
    r"(?:wait(?! \d| for)|actually|oops|sorry(?=,)|no(?=[,.!])|correction|I meant?|scratch that"
    r"|(?:just|only) (?:kidding|joking)|jk|never ?mind|make that(?= \W?\d)|or rather"
    r"|I take (?:that|it) back"
    r"|on second thought|hold on|hm+|let(?: me|'s) re(?:comp|calc|cons|do|th)\w*)"
    r"\b|\b(?:that|this|which)(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct|it|the))\b"
    r"|\bI (?:was wrong|made an? (?:mistake|error))"
)
OBJECTS = _words(
    r"\W*(?:or|alternatively|(?:but|however)\b.*(?:\d+|not|n't|wrong|unsure))\b"
    r"|.*\b(?:(?:correct|real|true) \w+ is|I can(?:no|')t)"
)
CHECK = _words(
    r"\W*(?:(?:to|let me|let's|we can|quick|sanity) )*(?:double.)?"
    r"(?:check|verif|confirm|proof|explanation)"
)
ASIDE = _words(
    r"\W*(?:confidence|sources?|references?|notes?|see|let me know|(?:I )?hope|feel free|would you"
    r"|is there anything|(?:this|that) is because|because|for (?:comparison|reference|example)"
    r"|I am \S+ (?:sure|confident))\b"
)
CONCLUDES = _words(r"\W*(?:so|therefore|thus|hence|in total|total|altogether|finally|overall)\b")
SUMS_UP = _words(r"\b(?:total|altogether|in all|left|remain\w*|result|final)\b|, (?:so|giving) ")
HAS_NOW = _words(r"\W*now,? \w+ (?:has|have|are)\b")
ARRIVES = _words(r"[=≈]|\*\*\W?\d|(?<!there )(?<!that )(?<!this )\b(?:is|makes?|equals|get) \W*\d")
GOES_ON = _words(r"\W*(?:first|next|now|then|let|we need|I need|suppose|assum|given|so\b|theref)")
CUT_OFF = _words(
    r"(?:[-+×*/=≈,:(]|\.\.\.|\b(?:the|an?|is|are|and|or|of|to|by|so|but|plus|minus|which))$"
)

# Within a sentence

# What follows "because" or "not" is no result, and nor is "After 4 days,".
REASON = _words(
    r"(?<=\d) \((?=[\d$. ]+[-+×x*/÷][^()a-wyz]+\)\W*$)"
    r"|,? \(?(?:because|since)\b|, as |(?:,| \(|, and|, but) ?not (?=\W?\d)| \((?:see|from) "
)
SETTING = _words(r"^\W*(?:after|in|for|with|since|because|given|at|as of|on|if)\b.*?, |^.*, so ")
EQUALS = _words(r"(?<![<>!])[=≈]|\b(?:is|are|equals|gives|makes)(?= \W{0,2}\d)")
# A value that stands beside an equation, and is no part of it.
RIVAL = _words(r"\d\W* (?:or|but|while|whereas)\b|^\W*[\d.,]+[a-z% ]*(?:[,;:] | \(| - [a-z])")
APART = _words(r"[,;] |\b(?:or|and|but|while|whereas)\b")
DENIAL = _words(
    r"\b(?:not|cannot|never|neither|unable|unknown|unclear|unsure|impossible|wrong|incorrect|nicht"
    r"|error|such as|pas|no (?:way|data|idea|solution|answer)|no es)\b|n't\b|不是|ではありません"
)
DOUBT = _words(
    r"\?|\b(?:maybe|perhaps|possibly|might|(?:could|may) be|either|unless|if|depending|originally"
    r"|initially|(?:began|started) with|-ish|other than|anything but)\b|或"
)
NUMBER_WORD = _words(
    r"\b(?:zero|none|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)\b"
)
# "0.6, or 60%" restates a value. "5 or so" and "five to 6" leave it open.
OPEN_ENDED = _words(
    rf"#.*\b(?:or|oder|ou)\b(?! #)|# to {NUMBER_WORD.pattern}|{NUMBER_WORD.pattern} (?:to|or) #"
)
FORMULA = re.compile(
    rf"[+*×·÷^√∛π∞<>≤≥≠±∓|{UNKNOWN}]|!=|(?:^|[\w)] ?)[-/] ?#|# ?[-/] ?[a-z]\b|#[(_]"
    r"|# (?:times|plus|minus|divided by) (?:[a-z]|the)\b|below zero"
)
