"""COCO: each picture with the cloth's mask, and the confirmed picks and places as its keypoints."""

import json
import shutil
from collections.abc import Generator, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from pycocotools import mask as run_lengths

from app.models.frame import Frame
from app.models.records.recording import Recording
from app.models.records.steps import Turn

_KEYPOINTS = ["pick1", "place1", "pick2", "place2"]
_VISIBLE = 2
_HEAD = {
    "info": {"description": "Foldstation sessions. The masks are model-labelled."},
    "licenses": [],
    "categories": [
        {"id": 1, "name": "cloth", "supercategory": "cloth", "keypoints": _KEYPOINTS, "skeleton": [[1, 2], [3, 4]]}
    ],
}


def write(recordings: Sequence[Recording], path: Path) -> Generator[int]:
    """Into the folder `path`; or, where that is a .json file, with the frames in a folder beside it."""
    if path.suffix.lower() == ".json":
        frames = path.with_name(f"{path.stem}-frames")
    else:
        path, frames = path / "annotations.json", path / "frames"
    frames.mkdir(parents=True)
    numbers = count(1)
    # The two lists grow together but stand one after the other, so the second waits on disk.
    with path.open("w") as file, TemporaryFile("w+", dir=frames) as annotations:
        file.write(json.dumps(_HEAD)[:-1] + ', "images": [')
        for recording in recordings:
            for turns in recording.by_picture():
                number, frame = next(numbers), Frame.recorded(turns[0].frame_folder)
                copy = shutil.copytree(turns[0].frame_folder, frames / f"{number:06d}", copy_function=shutil.copyfile)
                copy.chmod(frames.stat().st_mode)  # the session may be read-only
                image = _image(frame, copy.relative_to(path.parent).as_posix(), turns[-1])
                file.write("," * (number > 1) + json.dumps({"id": number, "session": recording.folder.name} | image))
                if turns[0].usable:
                    annotation = {"id": number, "image_id": number} | _annotation(frame, turns)
                    annotations.write("," * bool(annotations.tell()) + json.dumps(annotation))
                yield len(turns)
        file.write('], "annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, file)
        file.write("]}\n")


def _image(frame: Frame, folder: str, turn: Turn) -> dict[str, Any]:
    return {
        "file_name": f"{folder}/{'depth' if frame.color is None else 'color'}.png",
        "width": frame.intrinsics.width,
        "height": frame.intrinsics.height,
        "frame": folder,
        "goal": turn.goal_name,
        "subgoal": turn.subgoal_index,
    }


def _annotation(frame: Frame, turns: list[Turn]) -> dict[str, Any]:
    runs = run_lengths.encode(np.asfortranarray(frame.mask, np.uint8))
    moves = next((turn.step.moves for turn in reversed(turns) if turn.step), ())
    points = [(*end_px, _VISIBLE) for move in moves for end_px in (move.pick_px, move.place_px)]
    return {
        "category_id": 1,
        "iscrowd": 0,
        "segmentation": runs | {"counts": runs["counts"].decode()},
        "area": int(run_lengths.area(runs)),
        "bbox": run_lengths.toBbox(runs).tolist(),
        "num_keypoints": len(points),
        "keypoints": [value for point in points for value in point] + [0, 0, 0] * (len(_KEYPOINTS) - len(points)),
    }
