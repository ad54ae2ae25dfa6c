"""`foldstation generate`. Run it again to go on where it stopped."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.hardware.locks import giving_way_to_armed_cells
from app.models.errors import BadInput
from app.views.cli.options import RayOption, WorkersOption, chosen_workers
from app.views.cli.output import JsonOption, print_result, progress_bar


class Data(StrEnum):
    FOLDS = "folds"
    HEAPS = "heaps"
    KEYPOINTS = "keypoints"
    DEMOS = "demos"


_EPISODES = {Data.FOLDS: 6900, Data.HEAPS: 2000, Data.KEYPOINTS: 50, Data.DEMOS: 1000}
_SEED = Option(metavar="N", min=0)


@giving_way_to_armed_cells()
def generate(
    kind: Annotated[Data, Argument()] = Data.FOLDS,
    out: Annotated[Path | None, Option(metavar="DIR", help="Else training/KIND.")] = None,
    episodes: Annotated[
        int | None,
        Option("--episodes", "--pictures", metavar="N", min=1, max=10_000_000, help="In fifties, but for demos."),
    ] = None,
    seed: Annotated[int, _SEED] = 0,
    weights: Annotated[
        Path | None, Option(metavar="FILE", help="For heaps: the `oracle` or `transporter` that works on them.")
    ] = None,
    untaught: Annotated[bool, Option("--untaught", help="For heaps: work on them by a rule of thumb.")] = False,
    photos: Annotated[
        Path | None, Option(metavar="DIR", help="For keypoints: photos to label and to cut fabrics from.")
    ] = None,
    goal: Annotated[str | None, Option(metavar="G", help="For demos: flatten, a name or a recipe; else a mix.")] = None,
    cell: Annotated[str | None, Option(metavar="C", help="For demos: a cell to rehearse; else two ideal arms.")] = None,
    fps: Annotated[int | None, Option(metavar="N", min=1, max=30, help="For demos; else 10.")] = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Simulate training data. Run it again to go on where it stopped."""
    from app.controllers.workers import in_parallel
    from app.models.learning.datasets.dataset import EPISODES_PER_SHARD, shard_path, write_shard
    from app.models.learning.datasets.generate import episode_maker
    from app.views.cli.keypoint_data import generate_keypoints

    out, pool = out or Path("training", kind), chosen_workers(workers, ray)
    if kind is Data.DEMOS:
        from app.views.cli.dense_demos import generate_demos

        if weights or untaught or photos:
            raise BadInput("Demos take none of --weights, --untaught and --photos.")
        generate_demos(out, episodes or _EPISODES[kind], seed, goal, cell, fps, pool, as_json)
        return
    if goal or cell or fps:
        raise BadInput("--goal, --cell and --fps are for `generate demos`.")
    if kind is Data.KEYPOINTS:
        generate_keypoints(out, episodes or _EPISODES[kind], photos, seed, pool, as_json)
        return
    shards = -(-(episodes or _EPISODES[kind]) // EPISODES_PER_SHARD)
    missing = [shard for shard in range(shards) if not shard_path(out, kind, seed, shard).exists()]
    episodes = shards * EPISODES_PER_SHARD
    write = partial(write_shard, out, kind, episode_maker(kind, weights, untaught), seed)
    with progress_bar(kind, episodes, episodes - len(missing) * EPISODES_PER_SHARD) as advance:
        for _ in in_parallel(write, missing, pool, writes=out):
            advance(EPISODES_PER_SHARD)
    print_result({"episodes": episodes, "out": out}, as_json, f"{episodes} episodes are in {out}")
