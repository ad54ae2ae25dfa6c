"""Where a lab's policy comes from."""

import hashlib
import inspect
import sys
from annotationlib import Format
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from importlib.util import find_spec, module_from_spec, spec_from_loader
from pathlib import Path
from typing import Any

from app.models.errors import BadInput
from app.models.policies.policy import Policy

_GROUP = "foldstation.policies"
_MODULE = "own_policy"


def plug_in_names() -> list[str]:
    return sorted(entry_points(group=_GROUP).names)


def is_address(name: str | Path) -> bool:
    """Of any scheme, so that a wrong one is refused as an address."""
    return "://" in str(name)


def is_policy_file(name: str | Path) -> bool:
    return str(name).lower().endswith(".py") and not is_address(name)


def modules_beside(policy: str) -> list[Path]:
    """The Python files that a policy's file can import from its folder, itself included. None for a policy's name."""
    if not is_policy_file(policy):
        return []
    folder = Path(policy).expanduser().parent
    packages = [path.parent for path in folder.glob("*/__init__.py")]
    return [*folder.glob("*.py"), *(path for package in packages for path in package.rglob("*.py"))]


@dataclass(frozen=True)
class Source:
    """Its methods run the lab's code, so only the policy's own process calls them."""

    name: str
    """A Python file, or an entry point."""
    arms: int
    weights: Path | None

    @property
    def file(self) -> Path:
        if is_policy_file(self.name):
            return Path(self.name)
        spec = find_spec(entry_points(group=_GROUP)[self.name].module)
        if spec is None or spec.origin is None:
            raise BadInput("its entry point names a module that is not installed")
        return Path(spec.origin)

    def hashes(self) -> dict[str, str]:
        files = {"source": self.file, "weights": self.weights}
        return {key: hashlib.sha256(path.read_bytes()).hexdigest() for key, path in files.items() if path}

    def build(self) -> Policy:
        """The constructor is given `arms` and `weights` where it has parameters of those names."""
        kind = self._class_in_file() if is_policy_file(self.name) else entry_points(group=_GROUP)[self.name].load()
        wanted = inspect.signature(kind, annotation_format=Format.STRING).parameters
        if self.weights and "weights" not in wanted:
            raise BadInput("weights were given, but its constructor has no parameter 'weights'")
        offered = {"arms": self.arms} | ({"weights": self.weights} if self.weights else {})
        policy = kind(**{key: value for key, value in offered.items() if key in wanted})
        if not isinstance(policy, Policy):
            raise BadInput(f"{type(policy).__name__} is no subclass of app.Policy")
        return policy

    def _class_in_file(self) -> Any:
        sys.path.insert(0, str(self.file.parent))  # as for a script, so that it finds the modules beside it
        loader = SourceFileLoader(_MODULE, self.name)
        spec = spec_from_loader(_MODULE, loader)
        assert spec
        module = sys.modules[_MODULE] = module_from_spec(spec)
        loader.exec_module(module)
        defined = [kind for _, kind in inspect.getmembers(module, inspect.isclass) if kind.__module__ == _MODULE]
        found = [kind for kind in defined if issubclass(kind, Policy) and not kind.__subclasses__()]
        if len(found) != 1:
            raise BadInput(f"the file must define one subclass of app.Policy, and defines {len(found)}")
        return found[0]
