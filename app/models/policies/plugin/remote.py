"""Stands in for a policy at an address, whose errors, silences and nonsense then cost one proposal and no more."""

import hashlib
import logging
from pathlib import Path

from app.models.action import Action
from app.models.errors import BadInput
from app.models.files.config import is_yaml, read_yaml
from app.models.goal import FLATTEN
from app.models.layout import open_table
from app.models.motion.waypoints import GripperPoses
from app.models.observation import Observation
from app.models.policies.built_in import BuiltInPolicy
from app.models.policies.plugin.camera_view import as_seen_in
from app.models.policies.plugin.client import PolicyFault
from app.models.policies.plugin.link import Link, parse_address
from app.models.policies.plugin.mapping import KeyMapping
from app.models.policies.plugin.messages import read_reply, write_request
from app.models.policies.plugin.wire import pack, unpack
from app.models.policies.policy import Policy
from app.models.proposal import Call, Proposal, Verdict
from app.models.tracking.context import Context

_UNNAMED_FOLD = "fold"
_ENDED = "the session has ended"


class RemotePolicy(Policy, BuiltInPolicy):
    """It acts on a context, for the cell and the goal's name, and has a `Policy`'s life cycle, for its connection.

    It connects when it is first asked, and anew after a fault.
    """

    def __init__(self, address: str, arms: int = 2, mapping: Path | None = None) -> None:
        parse_address(address)
        if mapping and not is_yaml(mapping):
            raise BadInput(
                f"A server keeps its own weights. With an address, give a mapping file (.yaml), not {mapping}."
            )
        self._address, self._arms, self._link = address, arms, Link(address)
        self._mapping = read_yaml(mapping, KeyMapping) if mapping else KeyMapping()
        self.sha256 = {"mapping": hashlib.sha256(mapping.expanduser().read_bytes()).hexdigest()} if mapping else {}
        self._asking = False
        self.reset(None)

    def reset(self, flat: Observation | None) -> None:
        self._first, self._closed = True, False

    def propose(self, observation: Observation, goal: Observation | None) -> Proposal:
        return self.act(Context(observation, goal))

    def act(self, context: Context) -> Proposal:
        self._asking = True
        try:
            moves = self._ask(context)
        except (PolicyFault, BadInput) as fault:
            self._link.close()
            message = f"The policy at {self._address} failed: {str(fault).rstrip('.')}."
            if not self._closed:
                logging.getLogger(__name__).warning(message)  # a benchmark goes on, and would show only its score
            raise PolicyFault(message) from fault
        finally:
            self._asking = False
        self._first = False
        return Proposal(moves) if moves else Proposal(verdict=Verdict(Call.STUCK, "The policy has no move to make."))

    def close(self) -> None:
        """It is asked nothing more until the next `reset`."""
        self._closed = True
        if self._asking:
            self._link.cut(_ENDED)
        else:
            self._link.close()

    def _ask(self, context: Context) -> Action:
        seen, goal, setting, mapping = context.observation, context.goal, context.setting, self._mapping
        frame = mapping.sized(seen.frame)
        request = write_request(
            frame,
            mapping.sized(as_seen_in(seen, goal)) if goal else None,
            setting.poses or GripperPoses.at_home(setting.layout or open_table(self._arms)),
            setting.goal_name or (_UNNAMED_FOLD if goal else FLATTEN),
            self._first,
        )
        if not self._link.is_open:
            self._link.close()
            self._link = Link(self._address)
        if self._closed:
            raise PolicyFault(_ENDED)
        reply = self._link.ask(pack(mapping.in_their_keys(request)), mapping.patience_s)
        return read_reply(mapping.in_our_keys(unpack(reply)), seen, frame.intrinsics)
