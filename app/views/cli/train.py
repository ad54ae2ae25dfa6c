"""`foldstation train`. Run it again to go on where it stopped."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.hardware.locks import giving_way_to_armed_cells
from app.views.cli.options import SeedOption
from app.views.cli.output import JsonOption, print_result, progress_bar

_FOLDER = Path("training")


@giving_way_to_armed_cells()
def train(
    policy: Annotated[str, Argument()] = "flow",
    data: Annotated[list[Path] | None, Option(metavar="PATH", help="Else training/KIND. May be repeated.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Else training/POLICY.safetensors.")] = None,
    steps: Annotated[int | None, Option(metavar="N", min=1, help="Else as for the shipped weights.")] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Train a policy's network, on a GPU where there is one. Run it again to go on where it stopped."""
    from app.controllers.training import Training
    from app.models.learning.learners import learner_named

    learner = learner_named(policy)
    data, steps = data or [_FOLDER / kind for kind in learner.kinds], steps or learner.steps
    training = Training(policy, data, out or _FOLDER / f"{policy}.safetensors", steps, seed)
    with progress_bar(f"{policy} on {training.trainer.device}", steps, training.trainer.step) as advance:
        for _ in training.trainer.train(steps):
            advance()
    card = training.finish()
    scores = ", ".join(f"{name} {value}" for name, value in card["scores"].items())
    print_result({"weights": training.out, "card": card}, as_json, f"Wrote {training.out}. Held out: {scores}")
