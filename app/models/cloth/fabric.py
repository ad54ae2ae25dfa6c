"""What a cloth is made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fabric:
    """Stiffness and friction are relative to a cotton tea towel on a foam mat."""

    thickness_m: float = 0.003
    stiffness: float = 1.0
    friction: float = 1.0
