"""Policies by name."""

from pathlib import Path
from typing import TYPE_CHECKING

from app.models.errors import BadInput
from app.models.learning.shelf import policy_of, shelved
from app.models.policies.own.source import is_policy_file, plug_in_names
from app.models.yaml_file import choices

if TYPE_CHECKING:
    from app.models.policies.tracker import Tracker


_BUILT_IN = ["flow", "flow-paper", "human", "auto"]


def policy_names() -> list[str]:
    return [*_BUILT_IN, *shelved(), *(name for name in plug_in_names() if name not in _BUILT_IN)]


def load_policy(
    name: str = "flow", arms: int = 2, weights: str | Path | None = None, *, twin: bool = True
) -> "Tracker":
    """`weights` is a file from `foldstation train`, in place of the shipped. Without `twin` the network is alone."""
    if name not in policy_names() and not is_policy_file(name):
        raise BadInput(f"There is no policy {name!r}. {choices(name, policy_names())}")
    if trained := shelved().get(name):
        name, weights = policy_of(name), weights or trained
    if arms not in (1, 2):
        raise BadInput(f"A cell has one or two arms, not {arms}.")

    # torch takes seconds to import, and the names above are needed sooner.
    from app.models.learning.weights import load_weights, shipped_weights
    from app.models.policies.flow import FlowPolicy, NetworkPolicy
    from app.models.policies.human import HumanPolicy
    from app.models.policies.own.policy import OwnPolicy
    from app.models.policies.policy import Policy
    from app.models.policies.reading import VIEWS, Reader
    from app.models.policies.tracker import Tracker

    if name not in _BUILT_IN:
        theirs, flow = OwnPolicy(name, arms, weights), shipped_weights("flow")
        return Tracker(theirs, Reader(flow.network, VIEWS), {"flow": flow.sha256} | theirs.sha256, twin)
    own = "flow-paper" if name == "flow-paper" else "flow"
    used = {
        network: load_weights(Path(weights), own) if weights and network == own else shipped_weights(network)
        for network in ("flow", own)
    }
    reader = Reader(used["flow"].network, VIEWS)
    policy: Policy
    if name == "human":
        policy = HumanPolicy()
    elif name == "flow-paper":
        policy = NetworkPolicy(Reader(used[own].network, views=1), arms)
    else:
        policy = FlowPolicy(reader, arms)
    return Tracker(policy, reader, {network: file.sha256 for network, file in used.items()}, twin)
