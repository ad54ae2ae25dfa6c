"""What a cloth is made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fabric:
    """Stiffness and friction are relative to a cotton tea towel on a foam mat."""

    thickness_m: float = 0.003
    stiffness: float = 1.0
    friction: float = 1.0

    @property
    def table_friction(self) -> float:
        """Coulomb's coefficient."""
        return 1.4 * self.friction

    @property
    def layer_friction(self) -> float:
        return 0.55 * self.friction
