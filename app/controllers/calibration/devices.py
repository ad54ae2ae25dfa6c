"""Choosing the devices, or taking up a set-up that was begun before."""

import asyncio
import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import platformdirs

from app.controllers.calibration.guide import NEXT, GoBack, Guide
from app.controllers.calibration.practice import REHEARSED, lay_out_lab, require_no_real_work, was_rehearsed
from app.controllers.calibration.prompts import Answer, Choice, Entry
from app.hardware.calibration.importers import read_lens
from app.hardware.calibration.measurements import ArmMeasurements, Measurements
from app.hardware.calibration.write_cell import keep_a_copy, unmeasured
from app.hardware.cell_file import CellFile, example_cells, read_cell_file, shipped_cells
from app.models.errors import BadInput
from app.models.files.config import is_yaml, validated
from app.models.layout import Mode

_TYPED_KEYS = {
    "serial": "serial, if there are several",
    "address": "address",
    "model": "model",
    "payload_kg": "payload (kg)",
    "tip_m": "fingertips from the flange (mm)",
    "hand_width_m": "width of the hand (mm)",
}
_FIXED = "fixed above the table"
_LENS_FILE = Entry("Lens file, if you calibrated the lens", is_file=True)
_CONTINUE, _MOVED, _ANEW = Choice("Continue"), Choice("The camera has moved"), Choice("Start anew")


async def begin(guide: Guide, start: str | None, out: Path | None) -> None:
    """Leaves the guide with a path and a survey."""
    own = start is not None and start not in shipped_cells() and not guide.rehearse
    usual = platformdirs.user_config_path("foldstation") / ("rehearsal.yaml" if guide.rehearse else "cell.yaml")
    starts = list(dict.fromkeys([*filter(None, [start]), *example_cells()]))
    like = Entry("Start from", "".join(starts[:1]), starts)
    target = Entry("Cell file to write", str(out or (start if own else usual)))

    async def use(answer: Answer) -> tuple[str, CellFile]:
        guide.path = answer.path(target)
        if not is_yaml(guide.path) or guide.path.is_dir():
            raise BadInput(f"{guide.path} is no name for a cell file; end it in .yaml.")
        if guide.rehearse:
            await asyncio.to_thread(require_no_real_work, guide)
        return (chosen := answer.values[like.label]), await asyncio.to_thread(read_real_cell, chosen)

    text = "Choose the example that is most like your cell. An older file of the same name is kept."
    if guide.rehearse:
        text = "Choose the cell to practise on. Nothing is connected, and the file that is written will never arm."
    while True:
        chosen, file = await guide.insist(text, use, NEXT, entries=[like, target], can_go_back=False)
        settings = unmeasured(file)
        if chosen in shipped_cells() or file.rehearsed:
            settings = _without_furniture(settings)
        try:
            if not (guide.survey_path.exists() and await _resume(guide)):
                await choose_devices(guide, settings, file.wrist_camera.arm if file.wrist_camera else None, file)
            return
        except GoBack:
            like, target = replace(like, default=chosen), replace(target, default=str(guide.path))


def read_real_cell(name: str) -> CellFile:
    path = Path(name).expanduser()
    # Absolute, so that paths in it still hold in a file that is written elsewhere.
    file = read_cell_file(path.absolute() if path.is_file() else name)
    if file.mode is not Mode.LIVE:
        raise BadInput(f"'{name}' is not a real cell. Start from one of: {', '.join(example_cells())}.")
    return file


async def choose_devices(
    guide: Guide, settings: dict[str, Any], carrier: str | None, like: CellFile | None = None
) -> None:
    """Starts a new survey. Of the old one, a copy is kept. A rehearsal's lab is laid out anew if `like` is given."""
    settings = {key: value for key, value in settings.items() if key != REHEARSED}
    file = validated(settings, CellFile, guide.path.parent)
    mounts = {_FIXED: None} | {f"on the wrist of '{name}'": name for name in file.arms}
    typed = _device_entries(file)
    if guide.rehearse:  # the simulated lab's camera stays where it is
        settings[REHEARSED] = True
        mounts = {words: arm for words, arm in mounts.items() if arm == carrier}
        typed = {(device, key): entry for (device, key), entry in typed.items() if key not in ("address", "serial")}
    mount = Entry("The camera is", next(words for words, arm in mounts.items() if arm == carrier), list(mounts))
    press = Entry("Press into a foam mat (mm)", f"{1000 * min(arm.press_m for arm in file.arms.values()):g}")

    async def use(answer: Answer) -> Measurements:
        given = copy.deepcopy(settings)
        for (device, key), entry in typed.items():
            section = given
            for part in device:
                section = section[part]
            if key == "tip_m":
                across_m = file.arms[device[1]].arm.tip_m[:2]  # type: ignore[union-attr]
                section[key] = [*across_m, answer.number(entry, 10, 600) / 1000]
            elif key == "hand_width_m":
                section[key] = answer.number(entry, 10, 600) / 1000
            else:
                section[key] = answer.values[entry.label] or None
            if key == "address" and not section[key]:
                raise BadInput(f"{entry.label}: give the robot's IP address.")
        for section in given["arms"].values():
            section["press_m"] = answer.number(press, 0, 10) / 1000
            if guide.rehearse and "address" in section["arm"]:
                section["arm"]["address"] = None
        if answer.values[_LENS_FILE.label]:
            given["lens"] = read_lens(answer.path(_LENS_FILE)).model_dump(mode="json")
        checked = validated(given, CellFile, guide.path.parent)
        for arm in checked.arms.values():
            assert arm.arm
            arm.arm.require_usable()
        arms = {name: ArmMeasurements() for name in file.arms}
        return Measurements(settings=unmeasured(checked), carrier=mounts[answer.values[mount.label]], arms=arms)

    text = "Name your devices. Connecting moves nothing, but stops any program that a UR is running."
    if guide.rehearse:
        text = "Name your devices. A real set-up also asks for each arm's IP address."
    survey = await guide.insist(text, use, NEXT, entries=[mount, *typed.values(), press, _LENS_FILE])
    keep_a_copy(guide.survey_path)
    if guide.rehearse and like:
        lay_out_lab(guide, like)
    guide.survey, guide.lab = survey, None
    guide.save()


async def _resume(guide: Guide) -> bool:
    async def use(answer: Answer) -> bool:
        if answer.choice is _ANEW:
            return False
        survey = Measurements.load(guide.survey_path)
        if was_rehearsed(survey) and not guide.rehearse:
            raise BadInput("Those poses come from a rehearsal, and are no real cell's. Start anew.")
        if survey.written and guide.path.exists():
            # What the lab has since changed in its file, such as speeds and obstacles, must not be undone.
            survey.settings = unmeasured(await asyncio.to_thread(read_real_cell, str(guide.path)))
            if was_rehearsed(survey) and not guide.rehearse:
                raise BadInput(f"{guide.path} comes from a rehearsal. Start anew.")
            if list(survey.settings["arms"]) != list(survey.arms):
                raise BadInput(f"{guide.path} has other arms than the poses that were kept. Start anew.")
        if answer.choice is _MOVED:
            keep_a_copy(guide.survey_path)
            survey.forget_camera()
        guide.survey = survey
        return True

    text = f"Poses for this cell are kept in {guide.folder}. Go on from them if no arm's base or tool has changed."
    return await guide.insist(text, use, _CONTINUE, _MOVED, _ANEW)


def _without_furniture(example: dict[str, Any]) -> dict[str, Any]:
    """An example's obstacles are made up, and its press into a mat would hit a hard table."""
    example.pop("obstacles", None)
    for section in example["arms"].values():
        section.pop("press_m", None)
    return example


def _device_entries(file: CellFile) -> dict[tuple[tuple[str, ...], str], Entry]:
    """By the way to the device in the file, and its key."""
    devices: dict[str, tuple[tuple[str, ...], Any]] = {"Camera": (("camera",), file.camera)}
    for name, section in file.arms.items():
        devices[f"Arm '{name}'"] = ("arms", name, "arm"), section.arm
        devices[f"Gripper '{name}'"] = ("arms", name, "gripper"), section.gripper
    entries = {}
    for title, (way, device) in devices.items():
        for key, words in _TYPED_KEYS.items():
            if field := type(device).model_fields.get(key):
                value = getattr(device, key)
                value = value[2] if key == "tip_m" else value
                default = f"{1000 * value:g}" if key.endswith("_m") else "" if value is None else str(value)
                options = get_args(field.annotation) if key == "model" else ()
                entries[way, key] = Entry(f"{title}: {words}", default, options)
    return entries
