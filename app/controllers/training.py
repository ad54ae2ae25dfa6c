"""From data to a weights file with its card."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from app.hardware.locks import device_lock
from app.models.demonstrations.shown import sessions_in
from app.models.errors import BadInput, DeviceFault
from app.models.learning.cards import read_card
from app.models.learning.course import Course
from app.models.learning.learners import learner_named
from app.models.learning.session_lessons import lessons_from
from app.models.learning.shelf import shelf_path, shelved
from app.models.learning.trainer import Trainer
from app.models.learning.weights import save_weights, shipped_path

SHIPPED = "shipped"
_FOLDER = Path("training")
_LEAST_FINE_TUNING_STEPS = 144


def plan_course(
    policy: str,
    data: Sequence[Path] = (),
    *,
    start: str | Path | None = None,
    name: str | None = None,
    out: Path | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> Course:
    """`start` is "shipped", a listed name or a file. Sessions are too few for a new network, so they fine-tune."""
    learner = learner_named(policy)
    data = [path.resolve() for path in data or [_FOLDER / kind for kind in learner.kinds]]
    if name and out:
        raise BadInput("Give --name for the policy list or --out for a file of your own, not both.")
    if start is None and any(map(sessions_in, data)):
        start = SHIPPED
    if out is None and (start or name):
        out = shelf_path(policy, name or data[0].stem)
    return Course(
        policy=policy,
        data=tuple(data),
        out=(out or _FOLDER / f"{policy}.safetensors").resolve(),
        steps=steps or (max(learner.steps // 16, _LEAST_FINE_TUNING_STEPS) if start else learner.steps),
        seed=seed,
        start=_named_weights(policy).get(str(start), Path(start)).resolve() if start else None,
    )


class Training:
    """Resumes from the course's checkpoint, and never replaces finished weights."""

    def __init__(self, course: Course) -> None:
        if course.out.exists():
            raise BadInput(f"{course.out} exists already. Choose another name or file.")
        begun = course.begun()
        if begun and begun.model_copy(update={"steps": course.steps}) != course:
            raise BadInput(
                f"{course.checkpoint} is of a run with other data, another start or another seed. "
                "Choose another name, or delete it."
            )
        self._course, self._origin = course, _origin(course)
        lessons = lessons_from(learner_named(course.policy), course.data)
        self._data = lessons.description
        course.save()
        self.trainer = Trainer(course.policy, lessons, course.checkpoint, course.seed, course.start)

    def finish(self) -> dict[str, Any]:
        course, trainer = self._course, self.trainer
        card = {
            "policy": course.policy,
            "data": self._data,
            "command": course.command(self._origin.get("from")),
            **self._origin,
            "seed": course.seed,
            "steps": trainer.step,
            "device": trainer.device.type,
            "processor_minutes": round(trainer.processor_s / 60, 1),
            "scores": trainer.score(),
        } | ({"scores_before": trainer.scores_before} if course.start else {})
        save_weights(course.out, trainer.network, card)
        course.clear_away()
        return card


@contextmanager
def sole_training(course: Course) -> Iterator[Training]:
    """Two runs towards one file would take turns at its checkpoint."""
    with ExitStack() as held:
        try:
            held.enter_context(device_lock(f"training-{hashlib.sha256(bytes(course.out)).hexdigest()[:16]}"))
        except DeviceFault as error:
            raise BadInput(f"Another Foldstation is training {course.out} now.") from error
        yield Training(course)


def _named_weights(policy: str) -> dict[str, Path]:
    return {SHIPPED: shipped_path(policy), **shelved()}


def _origin(course: Course) -> dict[str, str]:
    if course.start is None:
        return {}
    read_card(course.start)  # a wrong file is refused before the data is read
    names = {path.resolve(): name for name, path in _named_weights(course.policy).items()}
    sha256 = hashlib.sha256(course.start.read_bytes()).hexdigest()
    return {"from": names.get(course.start, course.start.name), "from_sha256": sha256}
