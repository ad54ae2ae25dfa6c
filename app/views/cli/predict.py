"""`foldstation predict`: one proposal from files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.models.errors import BadInput
from app.views.cli.options import FixedGoalOption, IsClothOption, PolicyOption, WeightsOption
from app.views.cli.output import JsonOption, print_result


def predict(
    frame: Annotated[Path, Argument(metavar="FRAME", help="A frame's folder, a picture, or an episode's folder.")],
    goal: Annotated[
        str | None,
        Argument(metavar="[GOAL]", help="A built-in name, a recipe, a picture, a frame or a folder; else flatten."),
    ] = None,
    policy: PolicyOption = "flow",
    weights: WeightsOption = None,
    arms: Annotated[int, Option(metavar="N", min=1, max=2, help="How many arms may move at once.")] = 2,
    figure: Annotated[Path | None, Option(metavar="PNG", help="Draw the proposal and its evidence here.")] = None,
    fixed_goal: FixedGoalOption = False,
    is_cloth: IsClothOption = False,
    depth_scale_m: Annotated[
        float | None, Option(metavar="M", help="Metres per depth level where no file says; 0.001 for millimetres.")
    ] = None,
    depth: Annotated[Path | None, Option(metavar="FILE", help="The depth, if it is not named like FRAME.")] = None,
    camera: Annotated[
        Path | None, Option(metavar="FILE", help="The lens, as RealSense, Open3D, ROS or OpenCV saves it.")
    ] = None,
    cloth_size: Annotated[
        tuple[float, float] | None,
        Option(metavar="M M", help="The flat cloth's width and length in metres, for a picture with no camera."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Propose the next action for the cloth in a frame. Nothing moves."""
    from app.controllers import predict
    from app.models.files.images import write_picture
    from app.views.reports.figure import draw_proposal
    from app.views.reports.wording import call_title

    inputs = [Path(each).resolve() for each in (frame, goal, depth) if each]
    if figure is not None and figure.exists() and any(figure.resolve().is_relative_to(each) for each in inputs):
        raise BadInput(f"{figure} belongs to the frame or the goal. Give the figure another name.")
    hints = predict.CameraHints(depth, camera, cloth_size)
    result = predict.predict(frame, goal, policy, arms, fixed_goal, depth_scale_m, weights, is_cloth, hints)
    proposal = result.proposal
    if figure is not None:
        write_picture(figure, draw_proposal(result.observation, result.subgoal, proposal))
    moves = [
        {"pick_px": result.in_file(move.pick_px), "place_px": result.in_file(move.place_px)}
        | {"pick_m": move.pick_m, "place_m": move.place_m}
        for move in proposal.moves
    ]
    lines = [f"{call_title(proposal.verdict.call, result.subgoal is None)}: {proposal.verdict.reason}"] + [
        "Move {}: pick at pixel ({:.1f}, {:.1f}), place at ({:.1f}, {:.1f}).".format(
            number, *move["pick_px"], *move["place_px"]
        )
        for number, move in enumerate(moves, start=1)
    ]
    print_result(
        {"reached": proposal.reached, "moves": moves, "reason": proposal.verdict.reason}, as_json, "\n".join(lines)
    )
