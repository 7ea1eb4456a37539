"""Judging, learning and forgetting one message."""

import re
from typing import NamedTuple

from fenlei.document import digest_of, encode_text
from fenlei.errors import InputError, NotFoundError
from fenlei.mail.cutoffs import Cutoffs
from fenlei.mail.models import MailModel
from fenlei.sources.mail import message_text

# Delivery adds these headers, and a mailbox may quote a line that starts with "From".
_ADDED_ON_THE_WAY = re.compile(r"^(?:received|return-path): .*|>+(?=From )", re.M)
_BODY_READ = 2000  # Characters. Reading on judges no better, and makes learning slower.


class Judgement(NamedTuple):
    verdict: str  # spam, ham or unsure.
    probability: float | None = None  # Of spam.
    label: str | None = None


def judge(model: MailModel, message: bytes, cutoffs: Cutoffs) -> Judgement:
    try:
        text = message_text(message)
    except InputError:
        return Judgement("unsure")  # It would be no more readable on another try.
    answer = model.answer(_opening(text))
    probabilities = answer["probabilities"]
    # A model that knows only spam would call everything spam.
    if cutoffs.label not in probabilities or len(probabilities) < 2:
        return Judgement("unsure", None, answer["label"] if len(probabilities) > 1 else None)
    probability = probabilities[cutoffs.label]
    if answer["reason"] not in (None, "no label applies"):
        return Judgement("unsure", probability)
    return Judgement(cutoffs.verdict(probability), probability, answer["label"])


def learn(model: MailModel, message: bytes, label: str) -> None:
    """Add the message or, if it is known under another label, correct it."""
    text = message_text(message)
    if not text:
        raise InputError("The message is empty. Give one on standard input.")
    known = model.known(id := identity(text), text)
    if not known:
        model.add(id, _opening(text), label)
    for known_id, labels in known.items():
        if labels != [label]:
            model.relabel(known_id, label)


def forget(model: MailModel, message: bytes) -> None:
    text = message_text(message)
    known = model.known(identity(text), text)
    if not known:
        raise NotFoundError("This message was never learned, so there is nothing to forget.")
    model.remove(list(known))


def _opening(text: str) -> str:
    headers, blank, body = text.partition("\n\n")
    return headers + blank + body[:_BODY_READ]


def identity(text: str) -> str:
    """An id that is the same before delivery and after. A Message-ID alone would let a sender overwrite another's."""
    return "mail-" + digest_of(encode_text(" ".join(_ADDED_ON_THE_WAY.sub("", text).split()))).hex()
