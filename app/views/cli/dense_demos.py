"""`foldstation generate demos`."""

import shlex
from pathlib import Path

from app.controllers.demos import Demos
from app.controllers.workers import Workers, in_parallel
from app.models.files.config import is_yaml
from app.models.records.motion import Sampling
from app.views.cli.output import print_result, progress_bar

_USUAL_FPS, _SIDE_PX = 10, 320


def generate_demos(
    out: Path, count: int, seed: int, goal: str | None, cell: str | None, fps: int | None, pool: Workers, as_json: bool
) -> None:
    files = (Path(name).expanduser() if name and is_yaml(name) else name for name in (goal, cell))
    demos = Demos(out, Sampling(fps or _USUAL_FPS, _SIDE_PX), seed, *files)
    demos.check()
    missing = [number for number in range(count) if not demos.folder(number).exists()]
    failed = 0
    with progress_bar("demos", count, count - len(missing)) as advance:
        for made in in_parallel(demos.make, missing, pool, writes=out):
            failed += not made
            advance()
    lines = [
        f"{count - failed} demonstrations are in {out}" + f"; {failed} more failed at every try" * bool(failed),
        f"Next: foldstation export {shlex.quote(str(out))} --format lerobot --fps {demos.sampling.fps} --out DIR",
    ]
    print_result({"episodes": count - failed, "failed": failed, "out": out}, as_json, "\n".join(lines))
