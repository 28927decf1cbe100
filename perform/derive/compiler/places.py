"""Where the compiler is in a rule, and so which salt a choice made there gets."""

from collections import Counter
from typing import NamedTuple

from perform.derive.chance import salt_of
from perform.derive.trace import Site
from perform.language import syntax as s


class Spot(NamedTuple):
    """Uses of a name are counted apart in each voice, and in each binding, which `path` names.

    So a voice that is added or edited moves no choice of another.
    """

    rule: str
    parameters: tuple[str, ...]
    uses: Counter[tuple[str, ...]]
    voice: str = ""
    path: tuple[str, ...] = ()

    def site(self, node: s.Node) -> Site:
        return Site(self.rule, node.at)

    def under(self, name: str) -> "Spot":
        return self._replace(path=(*self.path[-8:], name))

    def in_voice(self, voice: str) -> "Spot":
        return self._replace(voice=voice)

    def salt(self, name: str) -> int:
        use = (self.voice, *self.path, name)
        self.uses[use] += 1
        return salt_of(use, self.uses[use])
