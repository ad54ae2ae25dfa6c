"""Policies by name. Each built-in one is one entry here; what it names is imported only when it is used."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from app.models.action import Primitive
from app.models.errors import BadInput, choices
from app.models.networks.model_registry import policy_of, read_card, user_weights
from app.models.policies.plugin.source import is_address, is_policy_file, plug_in_names
from app.models.policies.policy import Policy

if TYPE_CHECKING:
    from app.models.policies.tracker import Tracker


class Entry(NamedTuple):
    build: str
    """In `app.models.policies`: the function that makes it from `Parts`."""
    trains: Mapping[str, str] = {}
    """In `app.models.learning.datasets`: the `TrainingSpec` of each network that is its own."""
    borrows: tuple[str, ...] = ()
    """Other policies, whose fine-tuned weights it takes too."""
    purpose: str = ""
    """What it is for, in a line of the console's list."""


BUILT_IN = {
    "flow": Entry(
        "flow:flow",
        {"flow": "folds:FLOW"},
        purpose="The default. Folds towels by flow, checked on the twin, and flattens heaps.",
    ),
    "flow-paper": Entry(
        "flow:flow_paper",
        {"flow-paper": "folds:FLOW_PAPER"},
        purpose="FabricFlowNet's design, as a baseline for folding towels.",
    ),
    "human": Entry("built_in:human", purpose="You click each pick and place."),
    "keypoints": Entry(
        "keypoints:keypoints",
        {"keypoints": "keypoints:KEYPOINTS"},
        purpose="Folds garments by their recipe, from detected keypoints.",
    ),
    "diffusion": Entry(
        "diffusion:diffusion",
        {"diffusion": "one_arm:DIFFUSION"},
        purpose="Our one-arm network, with sampled moves. Flattens and folds with one arm.",
    ),
    "transporter": Entry(
        "transporter:transporter",
        {"transporter": "one_arm:TRANSPORTER"},
        purpose="Our one-arm network, with pick and place maps. Flattens and folds with one arm.",
    ),
    "two-stream": Entry(
        "two_stream:two_stream",
        {"two-stream": "one_arm:TWO_STREAM", "edges": "edges:EDGES"},
        purpose="Our one-arm network, with colour and a graph. Flattens and folds with one arm.",
    ),
    "oracle": Entry(
        "oracle:oracle",
        {"oracle": "transitions:CRITIC"},
        purpose="Reads the simulator's true state, as a ceiling. Simulation only.",
    ),
    "auto": Entry(
        "keypoints:auto",
        borrows=("flow", "transporter", "keypoints"),
        purpose="The best method for whatever lies there: a towel, a garment or a heap.",
    ),
}
_DRAGGING = "auto", "flow", "keypoints"
"""A baseline decides by its paper's design alone."""
TRAINABLE = {network: home for entry in BUILT_IN.values() for network, home in entry.trains.items()}


def policy_names() -> list[str]:
    return [*BUILT_IN, *user_weights(), *(name for name in plug_in_names() if name not in BUILT_IN)]


def load_policy(
    name: str = "flow",
    arms: int = 2,
    weights: str | Path | None = None,
    *,
    twin: bool = True,
    primitives: Iterable[str] = (Primitive.PICK_PLACE,),
) -> Tracker:
    """`weights` is a file from `foldstation train`, in place of the shipped; with an address, its mapping file.

    Without `twin` the network is alone. It proposes none but the `primitives` that are named.
    """
    allowed = Primitive.listed(primitives)
    if Primitive.PICK_PLACE not in allowed:
        raise BadInput(f"Every policy folds by '{Primitive.PICK_PLACE}', so primitives must name it.")
    if weights and policy_of(name) in BUILT_IN and not is_policy_file(name):
        name = policy_of(name)  # a cluster's node is sent the weights, and has none of the user's listed
    if name not in policy_names() and not is_policy_file(name) and not is_address(name):
        raise BadInput(f"There is no policy {name!r}. {choices(name, policy_names())}")
    if trained := user_weights().get(name):
        name, weights = policy_of(name), weights or trained
    if arms not in (1, 2):
        raise BadInput(f"A cell has one or two arms, not {arms}.")
    file, entry = Path(weights) if weights else None, BUILT_IN.get(name)
    if entry and file and (trained_for := read_card(file)["policy"]) not in (name, *entry.borrows):
        raise BadInput(f"{file} was trained for the policy '{trained_for}', not '{name}'.")

    # torch takes seconds to import, and the names above are needed sooner.
    from app.models.policies.built_in import Parts
    from app.models.policies.plugin.client import PluginPolicy
    from app.models.policies.tracker import Tracker

    if is_address(name):
        from app.models.policies.plugin.remote import RemotePolicy

        remote = RemotePolicy(name, arms, file)
        return Tracker(remote, remote.sha256, twin, allowed)
    if entry is None:
        theirs = PluginPolicy(name, arms, file)
        return Tracker(theirs, theirs.sha256, twin, allowed)
    policy = resolve_name(f"app.models.policies.{entry.build}")(parts := Parts(arms, file))
    return Tracker(policy, parts.sha256, twin, allowed, arms if name in _DRAGGING else 0)


def require_servers(names: Iterable[str]) -> None:
    """Each of these policies that is at an address must answer there."""
    for address in filter(is_address, dict.fromkeys(names)):
        from app.models.policies.plugin.link import require_server

        require_server(address)


def judged(policy: Policy) -> Tracker:
    from app.models.policies.tracker import Tracker

    return policy if isinstance(policy, Tracker) else Tracker(policy)
