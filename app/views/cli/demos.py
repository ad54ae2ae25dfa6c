"""`foldstation demos`."""

import asyncio
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from app.views.cli.options import OutOption
from app.views.cli.output import JsonOption, print_result, progress_bar, say

if TYPE_CHECKING:
    from app.controllers.demonstration import CameraGuess, Demonstration

_SOURCES = Argument(metavar="[SOURCE]...", help="Videos, RealSense recordings, sessions, or SSFold's episode folders.")
_CELL = Option("--cell", metavar="C", help="Watch through this real cell's camera until Ctrl-C.")
_LIKE = Option(metavar="FRAME", help="A frame with a cloth, from the camera that made the videos or episodes.")
_DEPTH_SCALE = Option(metavar="M", min=1e-6, max=0.1, help="Metres per level of an episode's depth.")


def demos(
    sources: Annotated[list[Path] | None, _SOURCES] = None,
    cell: Annotated[str | None, _CELL] = None,
    out: OutOption = None,
    save_goal: Annotated[Path | None, Option(metavar="DIR", help="A new folder for the fold as a goal.")] = None,
    drop: Annotated[list[int] | None, Option(metavar="N", help="Leave this step out. May be repeated.")] = None,
    keep: Annotated[list[int] | None, Option(metavar="N", help="Keep this step in spite of a doubt.")] = None,
    like: Annotated[Path | None, _LIKE] = None,
    depth_scale_m: Annotated[float | None, _DEPTH_SCALE] = None,
    as_json: JsonOption = False,
) -> None:
    """Turn folds shown by hand into a session and a goal."""
    if bool(sources) == bool(cell):
        raise BadParameter("Give either sources or --cell.")
    from app.controllers.demonstration import CameraGuess
    from app.models.demonstrations.demonstration import sessions_in
    from app.models.goals.load import observe_file
    from app.models.records.session import require_new_folder

    for folder in filter(None, (out, save_goal)):
        require_new_folder(folder)
    camera = CameraGuess(observe_file(like) if like else None, depth_scale_m)
    shown = asyncio.run(_watch(cell) if cell else _read(sources or [], camera))
    for numbers, review in ((keep, shown.keep), (drop, shown.drop)):
        for number in numbers or ():
            review(number - 1)
    # Sessions that are only read need no copy.
    is_new = out or cell or drop or keep or not all(map(sessions_in, sources or ()))
    session = asyncio.run(shown.save_session(out)) if is_new and shown.kept else None
    if save_goal:
        asyncio.run(shown.save_goal(save_goal))
    result = _result(shown) | {"session": session, "goal": save_goal}
    print_result(result, as_json, _text(result))


async def _read(sources: list[Path], camera: CameraGuess) -> Demonstration:
    from app.controllers.demonstration import Demonstration

    percent = 0.0

    def reach(share: float) -> None:
        nonlocal percent
        advance(100 * share - percent)
        percent = 100 * share

    with progress_bar("Reading", 100 * len(sources)) as advance:
        shown = Demonstration(lambda news: reach(getattr(news, "played", percent / 100)))
        for source in sources:
            percent = 0.0
            await shown.read(source, camera)
            reach(1.0)
    return shown


async def _watch(cell: str) -> Demonstration:
    from app.controllers.demonstration import Demonstration
    from app.controllers.hand_watch import HandView
    from app.controllers.loop.loop import Loop
    from app.controllers.options import Options

    said = ""

    def tell(news: object) -> None:
        nonlocal said
        line = news.advice if isinstance(news, HandView) else f"Step {len(shown.steps)} is seen. Ctrl-C ends."
        if line != said:
            say(said := line)

    shown, station, done = Demonstration(tell), Loop(Options(record=False)), asyncio.Event()
    loop = asyncio.get_running_loop()
    earlier = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(done.set))
    try:
        await station.use_cell(cell)
        await shown.watch(station, done)
    finally:
        await station.close()
        signal.signal(signal.SIGINT, earlier)
    return shown


def _result(shown: Demonstration) -> dict[str, Any]:
    watches = shown.watches
    frames, tracking_s = sum(watch.frames for watch in watches), sum(watch.tracking_s for watch in watches)
    return {
        "frames": frames,
        "frames_with_hands": sum(watch.frames_with_hands for watch in watches),
        "frames_per_s": round(frames / tracking_s, 1) if frames else None,
        "picks": sum(watch.watcher.picks for watch in watches),
        "warnings": [watch.unpictured for watch in watches if watch.unpictured],
        "steps": [
            {"kept": not step.doubt, "doubt": step.doubt, "moves": [vars(move) for move in step.moves]}
            for step in shown.steps
        ],
    }


def _text(result: dict[str, Any]) -> str:
    tracked = "A hand is in {frames_with_hands} of {frames} frames ({frames_per_s} a second), and made {picks} picks."
    lines = [tracked.format(**result)] if result["frames"] else []
    for number, step in enumerate(result["steps"], start=1):
        arrows = ("({:.0f}, {:.0f}) → ({:.0f}, {:.0f})".format(*m["pick_px"], *m["place_px"]) for m in step["moves"])
        lines.append(f"{number:3} {'kept   ' if step['kept'] else 'dropped'} {', '.join(arrows)} {step['doubt'] or ''}")
    saved = [f"The {name} is in {result[name]}." for name in ("session", "goal") if result[name]]
    return "\n".join([*lines, *result["warnings"], *(saved or ["Nothing was saved."])])
