"""Links."""

from typing import Any
from urllib.parse import quote

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import VALUE, Fault
from exprlang._core.parameters import Returned
from exprlang._core.types import STR, Type
from exprlang._library.sheet.parameters import NOT_GIVEN, Scalar, Text
from exprlang._library.sheet.registry import sheet_function

_MOST_BYTES = 4  # Of one character in UTF-8.


def _percent_encoded(budget: Budget, text: str) -> str:
    size = len(text) * (1 if text.isascii() else _MOST_BYTES)
    budget.spend(size >> 3)
    budget.allocate_text(len("%00") * size)
    try:
        return quote(text, safe="")
    except UnicodeEncodeError:
        raise Fault(VALUE, "the text holds half of a character, which a URL cannot") from None


@sheet_function(steps=4)
def encodeurl(budget: Budget, text: Text) -> str:
    """The text as a part of a URL. All but ASCII letters, digits, `-`, `_` and `.` becomes `%` codes of UTF-8.

    > =ENCODEURL("café & ~tea")
    "caf%C3%A9%20%26%20%7Etea"

    Keywords: escape, percent-encoding, query string
    """
    return _percent_encoded(budget, text).replace("~", "%7E")


@sheet_function("ENCODE_URL_COMPONENT", steps=4)
def encode_url_component(budget: Budget, text: Text) -> str:
    """Airtable's ENCODEURL, which also leaves `~` as it is.

    > =ENCODE_URL_COMPONENT("café & ~tea")
    "caf%C3%A9%20%26%20~tea"

    Keywords: escape, percent-encoding, query string
    """
    return _percent_encoded(budget, text)


def _the_label(link: Type, label: Type = STR) -> Type:
    return label


@sheet_function(gives=_the_label)
def hyperlink(link: Returned[Text], label: Returned[Scalar] = NOT_GIVEN) -> Any:
    """What the cell would show: the label, or else the link. Nothing is opened.

    > =HYPERLINK("https://example.org/orders/7", "Order 7")
    "Order 7"

    Keywords: url, web address
    """
    return link if label is NOT_GIVEN else label
