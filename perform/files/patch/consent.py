"""What a patch would do beyond this computer, and whether the user has allowed it."""

import json
from collections.abc import Iterable
from dataclasses import replace
from ipaddress import IPv4Address
from pathlib import Path
from typing import Literal, NamedTuple

from perform.files.atomic import make_private_folder, replacing
from perform.files.patch.schema import Patch
from perform.files.take.folder import takes_folder


class Connection(NamedTuple):
    """A use of the network: Ableton Link, or one end of OSC.

    As text it completes "it will …", and is the key of its answer.
    """

    kind: Literal["link", "listen", "send"]
    address: tuple[str, int] | None = None

    def __str__(self) -> str:
        if self.address is None:
            return "join Ableton Link on the local network"
        doing = "send each note by OSC to" if self.kind == "send" else "take commands by OSC at"
        return f"{doing} {self.address[0]}:{self.address[1]}"

    @property
    def is_loopback(self) -> bool:
        """Whether it stays on this computer.

        Judged by its text alone, since looking a name up would already tell its owner.
        """
        try:
            return self.address is not None and IPv4Address(self.address[0]).is_loopback
        except ValueError:
            return False


LINK = Connection("link")


def connections(
    clock: str | None, listen: tuple[str, int] | None, send: tuple[str, int] | None
) -> list[Connection]:
    """Return the connections that a clock source and two OSC addresses would make."""
    osc = (Connection("listen", listen), Connection("send", send))
    return ([LINK] if clock == "link" else []) + [each for each in osc if each.address]


def connections_of(patch: Patch) -> list[Connection]:
    """Return the connections that a patch would make."""
    return connections(patch.clock_source, patch.osc_in, patch.osc_out)


def answers_file() -> Path:
    """Return the path of the file that holds the user's answers."""
    return takes_folder() / "network-consent.json"


def answer_for(patch: Path | None, connection: Connection) -> bool | None:
    """Return whether the user allows a patch this connection, or `None` if they have not said."""
    answer = _answers().get(str(patch.resolve()), {}).get(str(connection)) if patch else None
    return answer if isinstance(answer, bool) else None


def with_consent(patch: Patch) -> Patch:
    """Return the patch with `allowed` filled in, so that the stage need not read the disk."""
    wanted = (each for each in connections_of(patch) if not each.is_loopback)
    return replace(patch, allowed={str(each) for each in wanted if answer_for(patch.path, each)})


def remember(patch: Path, asked: Iterable[Connection], is_allowed: bool) -> None:
    """Save the user's answer about these connections of a patch."""
    answers = _answers()
    answers.setdefault(str(patch.resolve()), {}).update(dict.fromkeys(map(str, asked), is_allowed))
    make_private_folder(takes_folder())
    with replacing(answers_file()) as file:
        file.write(json.dumps(answers, indent=2).encode())


def _answers() -> dict[str, dict[str, object]]:
    """A file that is missing or damaged allows nothing."""
    try:
        return {name: dict(each) for name, each in json.loads(answers_file().read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}
