"""What a request and a reply hold. Each is written and read here, for the client and for `foldstation serve`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from app.models.action import Action, Primitive
from app.models.arrays import Floats
from app.models.camera import Intrinsics
from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.motion.waypoints import GripperPoses
from app.models.observation import Observation
from app.models.perception.observe import observe
from app.models.proposal import Proposal

PICTURES = ("color", "depth_m", "mask")
GOAL_PICTURES = tuple(f"goal_{name}" for name in PICTURES)
REQUEST_KEYS = (*PICTURES, "intrinsics", "table_from_camera", *GOAL_PICTURES, "state", "prompt", "first")
REPLY_KEYS = ("moves", "primitive", "lift_m", "yaw_rad", "actions")
_STATE_PER_ARM = 5


class Request(NamedTuple):
    observation: Observation
    goal: Observation | None
    arms: int | None
    prompt: str
    first: bool | None


def write_request(frame: Frame, goal: Frame | None, poses: GripperPoses, prompt: str, first: bool) -> dict[str, Any]:
    """A picture that the camera does not take is left out."""
    pictures = {name: getattr(frame, name) for name in PICTURES}
    if goal:
        pictures |= {key: getattr(goal, name) for key, name in zip(GOAL_PICTURES, PICTURES, strict=True)}
    return {key: picture for key, picture in pictures.items() if picture is not None} | {
        "intrinsics": frame.intrinsics.matrix,
        "table_from_camera": frame.table_from_camera,
        "state": np.column_stack([poses.tips_m, poses.yaws_rad, poses.closed]).astype(np.float32).ravel(),
        "prompt": prompt,
        "first": first,
    }


def read_request(message: Mapping[str, Any]) -> Request:
    """It needs only `intrinsics`, and `depth_m` or else `color` and `table_from_camera`."""
    matrix = _numbers(message, "intrinsics")
    if matrix.shape != (3, 3):
        raise BadInput(f"intrinsics has the shape {matrix.shape}, and needs (3, 3)")
    pose = None if message.get("table_from_camera") is None else _numbers(message, "table_from_camera")
    seen, goal = _observed(message, PICTURES, matrix, pose), None
    if any(message.get(key) is not None for key in GOAL_PICTURES):
        try:
            goal = _observed(message, GOAL_PICTURES, matrix, seen.frame.table_from_camera, seen.frame.intrinsics)
        except BadInput as error:
            raise BadInput(f"in the goal's pictures: {error}") from error
    arms = None
    if message.get("state") is not None:
        arms, rest = divmod(size := _numbers(message, "state").size, _STATE_PER_ARM)
        if rest or arms not in (1, 2):
            raise BadInput(f"state holds {size} numbers, and needs x, y, z, yaw and grip for each of one or two arms")
    prompt, first = message.get("prompt") or "", message.get("first")
    if not isinstance(prompt, str):
        raise BadInput(f"prompt is the goal's name, not {prompt!r:.40}")
    return Request(seen, goal, arms, prompt, None if first is None else bool(_numbers(message, "first").any()))


def write_reply(proposal: Proposal) -> dict[str, Any]:
    moves = proposal.moves
    return {
        "moves": np.array([(*move.pick_px, *move.place_px) for move in moves], np.float32).reshape(-1, 4),
        "primitive": proposal.primitive.value,
        "lift_m": [None if move.lift_m is None else float(move.lift_m) for move in moves],
        "yaw_rad": [None if move.yaw_rad is None else float(move.yaw_rad) for move in moves],
        "reached": proposal.reached,
        "reason": proposal.verdict.reason,
    }


def read_reply(message: Mapping[str, Any], observation: Observation, lens: Intrinsics) -> Action:
    """`lens` is that of the pictures as they were sent."""
    if message.get("actions") is not None:
        raise BadInput("it replied with actions, which need the primitive 'path'. That does not exist yet: send moves")
    primitive = Primitive.PICK_PLACE if message.get("primitive") is None else Primitive.named(message["primitive"])
    sent_px = _numbers(message, "moves")
    if sent_px.shape in ((0,), (0, 4)):
        return ()
    if sent_px.shape not in ((1, 4), (2, 4)):
        raise BadInput(f"moves has the shape {sent_px.shape}, and needs (1, 4) or (2, 4)")
    # A place may lie a little out of view. A pick is on the cloth that was seen.
    size = np.tile((lens.width, lens.height), 2)
    if (outside := np.abs((sent_px + 0.5) / size - 0.5) > (0.5, 0.5, 1.0, 1.0)).any():
        row = ", ".join(f"{value:g}" for value in sent_px[outside.any(axis=1).argmax()])
        raise BadInput(f"the move ({row}) lies outside the picture of {lens.width}×{lens.height} pixels")
    ends_px = observation.frame.intrinsics.project(lens.rays(sent_px.reshape(-1, 2, 2)))
    lifts_m, yaws_rad = (_for_each_move(message, key, len(ends_px)) for key in ("lift_m", "yaw_rad"))
    return tuple(
        replace(observation.move_between_pixels(*ends), lift_m=lift_m, yaw_rad=yaw_rad, primitive=primitive)
        for ends, lift_m, yaw_rad in zip(ends_px, lifts_m, yaws_rad, strict=True)
    )


def _for_each_move(message: Mapping[str, Any], key: str, count: int) -> list[float | None]:
    """None leaves it to the cell."""
    if (given := message.get(key)) is None:
        return [None] * count
    values = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(values, list) or len(values) != count or any(isinstance(v, list | np.ndarray) for v in values):
        raise BadInput(f"{key} needs one number for each move")
    return [None if value is None else float(_numbers({key: value}, key)) for value in values]


def _observed(
    message: Mapping[str, Any],
    keys: tuple[str, ...],
    matrix: Floats,
    pose: Floats | None,
    lens: Intrinsics | None = None,
) -> Observation:
    pictures = {
        name: _array(message, key) for name, key in zip(PICTURES, keys, strict=True) if message.get(key) is not None
    }
    if not pictures or min(picture.ndim for picture in pictures.values()) < 2:
        raise BadInput(f"a request needs {keys[0]} (H, W, 3) or {keys[1]} (H, W)")
    height, width = next(iter(pictures.values())).shape[:2]
    lens = lens or Intrinsics(width, height, *matrix[(0, 1, 0, 1), (0, 1, 2, 2)].tolist())
    color, depth_m, mask = (pictures.get(name) for name in PICTURES)
    return observe(Frame(intrinsics=lens, color=color, depth_m=depth_m, mask=mask, table_from_camera=pose))


def _array(message: Mapping[str, Any], key: str) -> np.ndarray:
    if (given := message.get(key)) is None:
        raise BadInput(f"the message has no {key}, only {', '.join(map(str, message)) or 'nothing':.200}")
    try:
        array = np.array(given)
    except ValueError as error:
        raise BadInput(f"the rows of {key} differ in length") from error
    if array.dtype.kind not in "biuf":
        raise BadInput(f"{key} holds something other than numbers")
    return array


def _numbers(message: Mapping[str, Any], key: str) -> Floats:
    numbers = _array(message, key).astype(float)
    if not np.isfinite(numbers).all():
        raise BadInput(f"{key} holds a value that is not a finite number")
    return numbers
