"""MCAP, in Foxglove's Protobuf schemas."""

# Protobuf takes dictionaries for inner messages and names for enumerations, which its stubs do not admit.
# mypy: disable-error-code="arg-type, list-item"

import json
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from foxglove_schemas_protobuf.CameraCalibration_pb2 import CameraCalibration
from foxglove_schemas_protobuf.CompressedImage_pb2 import CompressedImage
from foxglove_schemas_protobuf.FrameTransform_pb2 import FrameTransform
from foxglove_schemas_protobuf.ImageAnnotations_pb2 import ImageAnnotations
from foxglove_schemas_protobuf.Log_pb2 import Log
from foxglove_schemas_protobuf.PosesInFrame_pb2 import PosesInFrame
from foxglove_schemas_protobuf.RawImage_pb2 import RawImage
from mcap_protobuf.writer import Writer
from scipy.spatial.transform import Rotation

from app.models.arrays import Floats
from app.models.frame import Frame
from app.models.motion.plan import tip_rotation
from app.models.records.reading import read_events
from app.models.records.recording import Recording
from app.models.records.steps import Step

type Messages = Iterator[tuple[str, Any]]
"""Each with its topic."""

_MOVE_COLOR = {"r": 1.0, "g": 0.88, "b": 0.3, "a": 1.0}
_LEVELS = {"error": "ERROR", "refusal": "WARNING", "lapse": "WARNING", "stop": "WARNING"}


def write(recordings: Sequence[Recording], path: Path) -> Generator[int]:
    with path.open("wb") as file, Writer(file) as writer:
        for number, recording in enumerate(recordings, start=1):
            # Sessions may have run at the same time, so each has topics and frames of its own.
            prefix = f"session{number}/" if len(recordings) > 1 else ""
            writer.add_metadata(f"{prefix}session", {"folder": recording.folder.name})
            looks = {turns[0].look: turns for turns in recording.by_picture()}
            for event in read_events(recording.folder, typed=False):
                level, text = _LEVELS.get(event.kind, "INFO"), json.dumps(event.data)
                messages = [("events", Log(name=event.kind, level=level, message=text))]
                if turns := looks.get(event.id):
                    messages += _picture(turns[0].frame_folder, prefix)
                elif event.kind == "intent" and event.data["step"] <= len(recording.steps):  # it may still be running
                    messages += _action(recording.steps[event.data["step"] - 1], prefix)
                time_ns = round(event.time_s * 1e9)
                for topic, message in messages:
                    for part in message.points if isinstance(message, ImageAnnotations) else [message]:
                        part.timestamp.FromNanoseconds(time_ns)
                    writer.write_message(f"/{prefix}{topic}", message, time_ns, time_ns)
                yield len(turns or ())


def _picture(folder: Path, prefix: str) -> Messages:
    frame, camera = Frame.recorded(folder), f"{prefix}camera"
    lens = frame.intrinsics
    view = {"frame_id": camera, "width": lens.width, "height": lens.height}
    matrices = {"K": lens.matrix.flat, "R": np.eye(3).flat, "P": (lens.matrix @ np.eye(3, 4)).flat}
    yield "camera/calibration", CameraCalibration(**view, **matrices, distortion_model="plumb_bob", D=[0.0] * 5)
    for name in ("color", "mask"):
        if getattr(frame, name) is not None:
            data = (folder / f"{name}.png").read_bytes()
            yield f"camera/{name}", CompressedImage(frame_id=camera, format="png", data=data)
    if frame.depth_m is not None:
        data = frame.depth_m.astype("<f4").tobytes()
        yield "camera/depth", RawImage(**view, encoding="32FC1", step=4 * lens.width, data=data)
    if (pose := frame.table_from_camera) is not None:
        placing = {"translation": _named(pose[:3, 3]), "rotation": _named(Rotation.from_matrix(pose[:3, :3]).as_quat())}
        yield "tf", FrameTransform(parent_frame_id=f"{prefix}table", child_frame_id=camera, **placing)
    yield "camera/moves", ImageAnnotations()  # takes the last action's off the new picture


def _action(step: Step, prefix: str) -> Messages:
    # Foxglove counts from a pixel's corner.
    ends = [_named(np.add(end_px, 0.5)) for move in step.moves for end_px in (move.pick_px, move.place_px)]
    lines = {"type": "LINE_LIST", "points": ends, "thickness": 3, "outline_color": _MOVE_COLOR}
    picks = {"type": "POINTS", "points": ends[::2], "thickness": 10, "outline_color": _MOVE_COLOR}
    yield "camera/moves", ImageAnnotations(points=[lines, picks])
    if plan := step.plan:
        for index, arm in enumerate(plan.arms):
            downward = [Rotation.from_matrix(tip_rotation(yaw_rad)).as_quat() for yaw_rad in plan.yaws_rad[:, index]]
            poses = [
                {"position": _named(tip_m), "orientation": _named(turn)}
                for tip_m, turn in zip(plan.tips_m[:, index], downward, strict=True)
            ]
            yield f"plan/{arm}", PosesInFrame(frame_id=f"{prefix}table", poses=poses)


def _named(values: Floats) -> dict[str, float]:
    return dict(zip("xyzw", values.tolist(), strict=False))
