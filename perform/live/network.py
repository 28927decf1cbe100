"""Decides which network connections a performance may make, by its plan, patch and consent."""

from perform.files.patch.consent import Connection, connections, connections_of
from perform.files.patch.schema import Patch
from perform.live.messages import Plan


def needing_consent(plan: Plan, patch: Patch) -> list[Connection]:
    """Return the connections beyond this computer that only the patch asks for."""
    if plan.allow_network:
        return []
    return [each for each in _from_patch(plan, patch) if not each.is_loopback]


def refused(plan: Plan, patch: Patch) -> list[Connection]:
    """Return the connections that need the user's consent and do not have it."""
    return [each for each in needing_consent(plan, patch) if str(each) not in patch.allowed]


def allowed(plan: Plan, patch: Patch) -> list[Connection]:
    """Return the connections that may be made. The plan's are the user's own, so all count."""
    barred = refused(plan, patch)
    own = connections(plan.clock, plan.osc_in, plan.osc_out)
    return own + [each for each in _from_patch(plan, patch) if each not in barred]


def _from_patch(plan: Plan, patch: Patch) -> list[Connection]:
    overruled = {"link": plan.clock, "listen": plan.osc_in, "send": plan.osc_out}
    return [each for each in connections_of(patch) if not overruled[each.kind]]
