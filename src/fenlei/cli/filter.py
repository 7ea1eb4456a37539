"""`filter`."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fenlei.cli.serve import Token
from fenlei.errors import InputError
from fenlei.mail.cutoffs import Cutoffs

if TYPE_CHECKING:
    from fenlei.mail.models import MailModel

TRY_AGAIN = 75  # EX_TEMPFAIL.
_STATUSES = {"spam": 0, "ham": 1, "unsure": 2}


class Verdict(Exception):
    """Ends a run with a status that no failure may be taken for."""

    def __init__(self, status: int) -> None:
        self.status = status


def filter_(
    model: Annotated[Path | None, typer.Argument(metavar="[MODEL]", help="The model's folder.")] = None,
    server: Annotated[str | None, typer.Option(metavar="URL", help="Ask a running `fenlei serve` instead.")] = None,
    token: Token = None,
    learn: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Learn or correct the message. It creates a missing MODEL.")
    ] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove the message from the model.")] = False,
    exit_zero: Annotated[bool, typer.Option("--exit-zero", "-e", help="Exit with 0 whatever the verdict.")] = False,
    spam_label: Annotated[str, typer.Option(metavar="LABEL", help="The label that means spam.")] = Cutoffs.label,
    spam_cutoff: Annotated[float, typer.Option(help="Spam from this probability up.")] = Cutoffs.spam,
    ham_cutoff: Annotated[float, typer.Option(help="Ham from this probability down.")] = Cutoffs.ham,
) -> None:
    """Pass a mail message through, with an X-Fenlei header. Exits with 0 for spam, 1 ham, 2 unsure, 75 any failure."""
    from fenlei.mail import filtering
    from fenlei.mail.header import with_header, without_header

    if (model is None) == (server is None):
        raise InputError("Give either a MODEL or --server URL.")
    if learn is not None and forget:
        raise InputError("Give --learn or --forget, not both.")
    cutoffs, status = Cutoffs(spam_label, spam_cutoff, ham_cutoff), 0
    message = without_header(sys.stdin.buffer.read())
    with _opened(model, server, token, create=learn is not None) as opened:
        if learn is not None:
            filtering.learn(opened, message, learn)
            marked = with_header(message, "learned", label=learn)
        elif forget:
            filtering.forget(opened, message)
            marked = with_header(message, "forgotten")
        else:
            verdict, probability, label = filtering.judge(opened, message, cutoffs)
            marked = with_header(message, verdict, probability=probability, label=label)
            status = 0 if exit_zero else _STATUSES[verdict]
    rest = memoryview(marked)
    while rest:  # An unbuffered stream may take only a part.
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()
    raise Verdict(status)


@contextlib.contextmanager
def _opened(model: Path | None, server: str | None, token: str | None, *, create: bool) -> Iterator[MailModel]:
    from fenlei.mail.models import Local, Remote

    if server is not None:
        yield Remote(server, token)
        return
    from fenlei.classifier import Classifier

    with Classifier(model, create=create) as classifier:
        yield Local(classifier)
