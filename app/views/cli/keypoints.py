"""`foldstation keypoints`: the type and keypoints of the cloth in photos."""

import os
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.views.cli.options import WeightsOption
from app.views.cli.output import JsonOption, print_result


def keypoints(
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Photos, or folders of frames.")],
    figure: Annotated[Path | None, Option(metavar="DIR", help="Draw each photo's keypoints in this folder.")] = None,
    weights: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name the cloth in each photo, and find its keypoints."""
    from app.models.files.frames import color_file
    from app.models.files.images import read_photo, write_picture
    from app.models.garments.garment import title_of
    from app.models.keypoints.detector import load_detector
    from app.views.reports.keypoints import draw_keypoints

    detector, answers, lines = load_detector(weights), [], []
    for path in images:
        color = read_photo(color_file(path))
        found = detector.detect(color)
        points = dict(zip(found.names, found.points.round(2).tolist(), strict=True))
        answers.append({"path": path, "cloth": found.kind, "keypoints": points})
        lines.append(f"{path}: {title_of(found.kind)}")
        lines += [f"  {name:20} {x:7.1f} {y:7.1f}  {score:.2f}" for name, (x, y, score) in points.items()]
        if figure:
            write_picture(_free_name(figure, path.stem), draw_keypoints(color, found.kind, found.points))
    print_result({"images": answers}, as_json, "\n".join(lines))


def _free_name(folder: Path, stem: str) -> Path:
    """The folder may be that of the photos, and two of them may share a name."""
    names = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.png" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))
