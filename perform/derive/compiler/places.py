"""Where the compiler is in a rule, and so which salt a choice made there gets."""

from collections import Counter
from typing import NamedTuple

from perform.derive.chance import salt_of
from perform.derive.trace import Site
from perform.language import syntax as s


class RulePosition(NamedTuple):
    """A position in a rule, which hands out salts.

    Uses of a name are counted apart in each voice, and in each binding, which `path` names.

    So a voice that is added or edited moves no choice of another.
    """

    rule: str
    parameters: tuple[str, ...]
    uses: Counter[tuple[str, ...]]
    voice: str = ""
    path: tuple[str, ...] = ()

    def site(self, node: s.Node) -> Site:
        """Return where a node of this rule is in the text."""
        return Site(self.rule, node.at)

    def under(self, name: str) -> "RulePosition":
        """Return the position inside a binding, a guard, a weight or a rule that sets the voice."""
        return self._replace(path=(*self.path[-8:], name))

    def in_voice(self, voice: str) -> "RulePosition":
        """Return the position inside a `voice` operator."""
        return self._replace(voice=voice)

    def salt(self, name: str) -> int:
        """Count one more use of a name here, and return that use's salt."""
        use = (self.voice, *self.path, name)
        self.uses[use] += 1
        return salt_of(use, self.uses[use])
