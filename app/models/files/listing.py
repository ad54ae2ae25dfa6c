"""The frames below a folder, in whichever layout they were saved."""

from pathlib import Path

from app.models.errors import BadInput
from app.models.files import softgym
from app.models.files.cameras import CAMERA_FILE
from app.models.files.frame_files import DEPTH, frames_among, frames_in_parts, own_frame
from app.models.files.softgym import natural_order

START = "start"
"""The name of the frame or picture that shows a goal's cloth before the first fold."""
_SEARCH_DEPTH = 3


def list_frames(folder: str | Path) -> list[Path]:
    """The frames in a folder in their order, a start first, or the one frame that the path is."""
    path = Path(folder)
    if not path.exists():
        raise BadInput(f"{path} does not exist.")
    if frames := _frames_in(path.absolute(), _SEARCH_DEPTH):
        return sorted(frames, key=lambda frame: not is_start(frame))
    raise BadInput(f"{path} holds no pictures, and no folders with a {CAMERA_FILE}.")


def is_start(frame: Path) -> bool:
    return softgym.picture_stem(frame).lower() == START


def _frames_in(path: Path, depth: int) -> list[Path]:
    if path.is_file() or own_frame(path):
        return [path]
    if pictures := softgym.list_pictures(softgym.layout_folder(path)):
        return pictures
    if in_parts := [files.picture for files in frames_in_parts(path) if files.picture and files.name]:
        return in_parts
    folders = sorted((each for each in path.glob("*/") if not each.name.startswith((".", "__"))), key=natural_order)
    if frames := list(filter(own_frame, folders)):
        return frames
    own = frames_among(path)
    if depth and (deeper := [frame for folder in folders for frame in _frames_in(folder, depth - 1)]):
        own_pictures = own and not softgym.list_goal_files(path)
        if not own_pictures or all(frame.is_dir() for frame in deeper):
            return deeper
    # Beside a camera's frames, a loose picture is a plot or a screenshot.
    is_footage = any(DEPTH in files.parts and files.name.isdecimal() for files in own)
    return [files.picture for files in own if files.picture and not (is_footage and files.is_loose)]
