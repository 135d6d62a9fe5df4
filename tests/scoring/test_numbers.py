import re
from fractions import Fraction
from pathlib import Path

import pytest

from noworse.scoring.conclusions import concluded_number
from noworse.scoring.kinds.number import number
from noworse.scoring.numbers import gold_number

# For each kind, replies and the value that they give.
READ = {
    "separators": {
        "1,234,567.5": "1234567.5",
        "1.234.567,5 €": "1234567.5",
        "1\u202f234,5": "1234.5",
        "CHF 1’234.50": "1234.5",
        "₹12,34,567": "1234567",
        "Rs. 450": "450",
        "0,125": "0.125",
        "1.250": "1.25",
        "It is .5": "0.5",
        "٣٫٥": "3.5",
        "कुल ४५": "45",
    },
    "signs": {
        "−8 °C": "-8",
        "It is $-8.": "-8",
        "-R$ 8": "-8",
        "-EUR 8": "-8",
        "It is negative 8.": "-8",
        "Net income: ($1,200)": "-1200",
        "$(75.50)": "-75.5",
        "+8": "8",
        "Left:\n* 8 pears": "8",
        "Answer: **-8**": "-8",
    },
    "scales": {
        "1.2 million": "1200000",
        "About £3.5bn.": "3500000000",
        "$40K": "40000",
        "40k users": "40000",
        "$2 m": "2000000",
        "2,5 Mio. Euro": "2500000",
        "共3万人": "30000",
        "4 lakh": "400000",
        "2 dozen eggs": "24",
        "50%": "0.5",
        "12.5 per cent": "0.125",
        "It is 0.2 (20%).": "0.2",
    },
    "units": {
        "12kg": "12",
        "12 mm": "12",
        "12 milliliters": "12",
        "12 m²": "12",
        "9.8 m/s^2": "9.8",
        "60 km/h": "60",
        "300 K": "300",
        "She has $5 to spend.": "5",
        "He holds 3 bills.": "3",
        "A 5-day trip.": "5",
    },
    "fractions and exponents": {
        "-7/8": "-7/8",
        "-1 1/2": "-1.5",
        "⅓": "1/3",
        "3¾ cups": "3.75",
        "2.5e-3": "0.0025",
        "6 × 10⁻²": "0.06",
        "3 x 10^8 m/s": "3e8",
    },
    "latex": {
        r"\boxed{-\dfrac{3}{8}}": "-3/8",
        r"\boxed{2\tfrac12}": "2.5",
        r"\[ \boxed{1.5 \times 10^{3}} \]": "1500",
        r"Thus $x = \frac{10}{4}$.": "2.5",
        r"\boxed{\$1,\!250}": "1250",
        r"50% of it is \(\boxed{\mathbf{9}}\).": "9",
        r"\boxed{x = 4}": "4",
        r"\boxed{3} million": "3e6",
        r"\boxed{45^{\circ}}": "45",
        r"\sqrt{16} = 4": "4",
        "\\boxed{\n7\n}": "7",
        "So we get\n\\[\n6 \\cdot 7 = 42\n\\]": "42",
    },
    "marks": {
        "**Answer**: 6\nIt took 3 steps.": "6",
        "Answer: page 6": "6",
        "Answer:\u00a06\r\n": "6",
        "The answer is 6, as 2 * 4 = 8.": "6",
        "Answer: 6 (2 * 4 = 8)": "6",
        "Answer: 6\nHowever, prices vary.": "6",
        "### Final Answer\n6": "6",
        "The answer is:\n\n**6**": "6",
        "The answer is 6 because 2 * 3 = 6.": "6",
        "The answer is 6, not 5.": "6",
        "<answer>\n6\n</answer>": "6",
        "6\n\nThere are 2 rows of 3.": "6",
        "Answer: Each has 2.\nThere are 3.\nSo she has 6.": "6",
        "#### 1. Rows\nThere are 2.\n#### 2. Seats\nSo there are 6.": "6",
        "The final answer is $6$. I hope it is correct.": "6",
    },
    "conclusions": {
        "After 4 days, she has 12 stamps.": "12",
        "The cost of 3 pens is $12.": "12",
        "She earns **$12** in 2 hours.": "12",
        "Each has 4, so there are 12.": "12",
        "There are 12. Let me know if you want 2 more examples!": "12",
        "There are 12.\nLet's verify:\n12 + 3 = 15": "12",
        "1. Take 3 bags.\n2. 3 * 4 = 12": "12",
        "In 2019, GPT-4 had 12 users [3].": "12",
        "She had 9.\nNow she has 12.": "12",
        "It had 12 users in 2020.": "12",
        "She had 20 and lost 8.\nShe has 12 left.": "12",
        "3 * 4 = 12\nShe buys 12 pens.": "12",
        "The number who did not pass is 12.": "12",
        "It is 1/3 ≈ 0.33 (to 2 decimal places).": "0.33",
        "It opened in 1889.": "1889",
    },
    "corrections": {
        "The answer is 5. Wait, I missed one. The answer is 6.": "6",
        "It is 5, no, 6.": "6",
        "Answer: 5\nActually, it is 6.": "6",
        "~~5~~ 6": "6",
        "My first answer is 5.\nFinal answer: 6": "6",
    },
}
UNCLEAR = {
    "ranges": ["5-6", "5–6 days", "5 to 6", "five to 6", "between 5 and 6", "5 ± 1", "[5, 6]"],
    "bounds": ["at least 5", "5 or more", "5+", "≥ 5", "x > 5", "up to $5", "Answer: under 5"],
    "hedges": [
        "Maybe 5.",
        "The answer is 6; 2 * 4 = 8",
        "Answer: 6 pens (2 * 4 = 8)",
        "Is it 5?",
        "5 (or 6)",
        "5 or six",
        "x = 2 or x = 3",
        "x = 2, y = 3",
        "It is **5** or 6.",
        "The answer is 5. Or 6.",
        "Answer: 5\nAnswer: 6",
        r"\boxed{5} or \boxed{6}",
        r"\boxed{5} or 6",
        "- 5\n- 6",
        "5\n6",
    ],
    "remarks": [
        "There are 45 chairs. Each row has 9.",
        "The total is $45. The tax is $5.",
        "There were 45.\nThis was in 2020.",
        "Tom has 12, while Ann is 15.",
    ],
    "denials": [
        "The answer is 5. But it could be 6.",
        r"The form is \boxed{0}. I cannot solve it.",
        "Error 429: too many requests",
        "It isn't 5.",
        "The answer is not 5.",
        "I don't think the answer is 5.",
        "The answer is 5. No, that is wrong.",
        "There are 5 rows. I cannot tell the total.",
        "I have no data for 2023.",
        "There are 5 rows. The total is twenty.",
        "There are 12 left. She started with 20.",
    ],
    "dates and names": ["2024-03-05", "3/4/2024", "5.3.2024", "March 5", "9:30", "3rd", "GPT-4"],
    "list numbers": ["1. Add the rows.", "Step 2: add them.", "(3)", "See page 4."],
    "formulas": ["2^5", "2**5", "5 + x", "x - 5", "2x", "3π", "x/2", "sqrt(2)", "5 squared", "1/0"],
    "unknown scales": ["7M", "7m", "3 Billionen", "2 quadrillion", "5‰", "5 and a half", "3万5千"],
    "separators": ["1,2,3", "12,34.5", "It is —5", "the 1990s", "1.250 €", "30-"],
    "latex": [
        r"\boxed{\binom{5}{5}}",
        r"\boxed{0.\overline{3}}",
        r"\boxed{\frac{\pi}{2}}",
        r"\boxed{\frac{1+2}{3}}",
        r"\boxed{5!}",
        r"\boxed{9^{9^{9^{9}}}}",
        r"\boxed{\input{5}}",
        r"\boxed{}",
        r"\boxed{x^2 = 9}",
        r"\boxed{[1,200]}",
        r"\boxed{\frac{1}{2}3}",
        r"\sqrt{\boxed{3}}",
        r"It is less than \boxed{3}",
        r"\boxed{5} \frac",
        "\\boxed" + "{" * 2000 + "5" + "}" * 2000,
    ],
    "cut off": [
        "Each box has 12. So the total is",
        "Each box has 12. Now multiply by the boxes.",
        "3 * 4 = 12, and",
        "12 * 3 =",
        "Each box has 12. There are 3 box",
        "First, she has 12.",
        "It is 12.\nThe answer is",
        r"It is 12. So \boxed{12",
        "<answer>12",
        "Answer: 12\nThe final answer is",
        "Answer: 12\n\\boxed{1",
    ],
}


@pytest.mark.parametrize("kind", READ)
def test_a_clear_value_is_read_whole(kind):
    read = {reply: getattr(concluded_number(reply), "value", None) for reply in READ[kind]}
    assert read == {reply: Fraction(value) for reply, value in READ[kind].items()}


@pytest.mark.parametrize("kind", UNCLEAR)
def test_nothing_is_guessed(kind):
    assert [reply for reply in UNCLEAR[kind] if concluded_number(reply)] == []


@pytest.mark.parametrize(
    ("gold", "tolerance", "answer", "kind"),
    [
        ("0.3", "", "30%", "right"),
        ("30%", "", "It is 0.3.", "right"),
        ("30", "", "It is 30%.", "right"),
        ("30%", "", "30", "right"),
        ("2%", "", "The ratio is 2.", "wrong"),
        ("0.3", "", "0.3%", "wrong"),
        ("0.3%", "", "0.3", "wrong"),
        ("30%", "0.5", "30.4%", "right"),
        ("30%", "0.5", "31%", "wrong"),
        ("0.333", "", "1/3", "wrong"),
        ("0.333", "1%", "1/3", "right"),
        ("1.2", "", "1.2 million", "wrong"),
    ],
)
def test_percents_and_tolerances(gold, tolerance, answer, kind):
    assert number(gold, tolerance)(answer).kind == kind


def test_golds():
    golds = {"2,125": 2125, "2.125": 2.125, " 5 € ": 5, "($4)": -4, "3/4": 0.75, "2 million": 2e6}
    assert {gold: gold_number(gold) for gold in golds} == golds
    for gold in ("5-6", "5 kg", "<5", "1,2,3", "(5)", ""):
        with pytest.raises(ValueError, match="is not a number"):
            gold_number(gold)


def test_the_reason_gives_what_was_read_or_the_way_on():
    assert number("3", "")("$1.5k").reason == "It gives 1500"
    assert "Ask for a last line" in number("3", "")(r"\boxed{\sqrt{9}}").reason


def test_the_examples_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/numbers.md").read_text(encoding="utf-8")
    examples = re.findall(r"\| `([^|]+)` \| (\S+) \|$", page, re.MULTILINE)
    assert len(examples) > 20
    for reply, value in examples:
        read = getattr(concluded_number(reply), "value", None)
        assert read == (None if value == "unparsable" else Fraction(value)), reply
