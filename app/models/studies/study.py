"""The study file, and the examples that ship."""

import os
from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from app.models.errors import BadInput, choices
from app.models.files.config import Schema, is_yaml, read_yaml, write_new_yaml
from app.models.goal import FLATTEN
from app.models.layout import metres
from app.models.policies.plugin.source import is_address, is_policy_file

MAX_TRIALS = 20_000
HUMAN = "human"
_EXAMPLES = Path(str(files("app.resources") / "studies"))


def _located(path: str, info: ValidationInfo) -> str:
    return os.path.normpath((info.context or {}).get("folder", Path()).absolute() / Path(path).expanduser())


def _name_or_path(spec: str, info: ValidationInfo) -> str:
    return spec if spec == Path(spec).stem else _located(spec, info)


def _name_or_python_file(spec: str, info: ValidationInfo) -> str:
    return _located(spec, info) if is_policy_file(spec) else spec


def _short_name(spec: str) -> str:
    return spec.partition("://")[2] if is_address(spec) else Path(spec).stem


def _entry(key: str) -> BeforeValidator:
    """An entry may be just the value of this key, and is named after it unless it says otherwise."""

    def spelled_out(entry: Any) -> Any:
        entry = entry if isinstance(entry, dict) else {key: entry}
        parts = [_short_name(str(entry[each])) for each in (key, "weights") if entry.get(each)]
        return {"name": " ".join(parts) or None} | entry

    return BeforeValidator(spelled_out)


type Name = Annotated[str, Field(min_length=1, max_length=200)]
type Actions = Annotated[int, Field(ge=1, le=200)]
type Share = Annotated[float, Field(gt=0, lt=1)]


class PolicyEntry(Schema):
    policy: Annotated[str, AfterValidator(_name_or_python_file)]
    name: Name
    weights: Annotated[str, AfterValidator(_located)] | None = None
    scripted: bool = False
    """Of `human`: a program will do the clicking."""


class GoalEntry(Schema):
    goal: Annotated[str, AfterValidator(_name_or_path)]
    name: Name
    start: Literal["flat", "crumpled"] | None = None
    actions: Actions | None = None
    tolerance_m: Annotated[float, metres(0.3), Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _leaves_something_to_do(self) -> Self:
        if self.goal == FLATTEN and self.start == "flat":
            raise ValueError("flattening starts from a crumpled cloth")
        return self


class ClothEntry(Schema):
    name: Name
    simulated: dict[str, Any] = Field(default={})
    """Keys of the cell's section of that name. A real cell ignores them."""


class Rules(Schema):
    spare_actions: int = Field(default=2, ge=0, le=100)
    """A fold's budget is its number of sub-goals, and this many more."""
    flatten_actions: Actions = 20
    coverage: Share = 0.95
    """Above which a cloth is flat."""
    match: Share = 0.85
    """The least IoU between a real cloth and the ghost of its start."""
    grasp_inset_m: Annotated[float, metres(0.05), Field(ge=0)] | None = None
    grasp_yaw: Literal["across-edge", "along-move"] | None = None


class Study(Schema):
    FORMAT_VERSION: ClassVar[int] = 1

    name: Name
    cell: Annotated[str, AfterValidator(_name_or_path)] = "sim"
    seed: int = Field(0, ge=0)
    policies: list[Annotated[PolicyEntry, _entry("policy")]] = Field(min_length=1, max_length=12)
    goals: list[Annotated[GoalEntry, _entry("goal")]] = Field(min_length=1, max_length=50)
    cloths: list[Annotated[ClothEntry, _entry("name")]] = Field([ClothEntry(name="towel")], min_length=1, max_length=50)
    repeats: int = Field(5, ge=1)
    participants: int = Field(1, ge=1, le=200)
    practice: int = Field(1, ge=0, le=20)
    """Trials of each goal that each participant makes first."""
    rules: Rules = Rules()

    @property
    def people(self) -> PolicyEntry | None:
        return next((entry for entry in self.policies if entry.policy == HUMAN), None)

    @property
    def counted_trials(self) -> int:
        return len(self.policies) * len(self.goals) * len(self.cloths) * self.repeats * self.participants

    def save(self, path: Path) -> None:
        """As a new file."""
        write_new_yaml(path, self.model_dump(exclude_none=True))

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        for key in ("policies", "goals", "cloths"):
            name, count = Counter(entry.name for entry in getattr(self, key)).most_common(1)[0]
            if count > 1:
                raise ValueError(f"{key}: {count} entries are called {name!r}. Give each a name of its own")
        if sum(entry.policy == HUMAN for entry in self.policies) > 1:
            raise ValueError("policies: list 'human' once, and give the number of people as 'participants'")
        if self.participants > 1 and not self.people:
            raise ValueError("participants needs the policy 'human'")
        if self.counted_trials > MAX_TRIALS:
            raise ValueError(f"that makes {self.counted_trials} trials; a study has at most {MAX_TRIALS}")
        return self


def example_studies() -> list[str]:
    return sorted(path.stem for path in _EXAMPLES.glob("*.yaml"))


def read_study(spec: str | Path) -> Study:
    """From a file, or an example's name."""
    if spec in example_studies():
        return read_yaml(_EXAMPLES / f"{spec}.yaml", Study)
    if not is_yaml(spec):
        raise BadInput(f"{spec} is no study file, study folder or example. {choices(spec, example_studies())}")
    return read_yaml(spec, Study)
