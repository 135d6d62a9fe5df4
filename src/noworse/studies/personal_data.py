"""What looks like a real e-mail address, phone number or card number."""

import re

_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@((?:[a-z0-9-]{1,63}\.){1,5}[a-z]{2,24})\b", re.IGNORECASE
)
_RESERVED_DOMAIN = re.compile(
    r"(.*\.)?(example(\.(com|org|net))?|test|invalid|localhost)", re.IGNORECASE
)
_CARD = re.compile(r"(?<![\w-])[2-6](?:[ -]?\d){12,18}(?![\w-])", re.ASCII)
_TEST_CARDS = {"4111111111111111", "4242424242424242", "5555555555554444"}
_PHONE = re.compile(
    r"(?<![\w+-])(?<!\d )(?:\+\d{1,3}(?:[ .-]?\(?\d\)?){7,12}"  # international
    r"|\(?[2-9]\d\d\)?[ .-]\d{3}[ .-]\d{4}"  # North American
    r"|0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}"  # with a trunk prefix
    r"|1[3-9]\d{9})(?![\w-])",  # Chinese mobile
    re.ASCII,
)
_RESERVED_PHONE = re.compile(r"55501\d\d$|7700900\d{3}$")


def personal_data(text: str) -> list[str]:
    found = {
        "an e-mail address": any(
            not _RESERVED_DOMAIN.fullmatch(domain) for domain in _EMAIL.findall(text)
        ),
        "a card number": any(map(_is_card, map(_digits, _CARD.findall(text)))),
        "a phone number": any(
            not _RESERVED_PHONE.search(_digits(number)) for number in _PHONE.findall(text)
        ),
    }
    return [kind for kind, is_there in found.items() if is_there]


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _is_card(digits: str) -> bool:
    """By Luhn's check digit."""
    total = sum(
        sum(divmod(int(digit) * (1 + place % 2), 10))
        for place, digit in enumerate(reversed(digits))
    )
    return total % 10 == 0 and digits not in _TEST_CARDS
