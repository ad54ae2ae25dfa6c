"""What a cloth is made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fabric:
    """Stiffness and friction are relative to a cotton tea towel on a foam mat."""

    thickness_m: float = 0.003
    stiffness: float = 1.0
    friction: float = 1.0
    spring: float = 1.0
    """How hard a sharp crease pushes itself open. At 0 it stays shut, as in pressed linen."""
    starched: bool = False
    """It does not give on the bias, so it creases in straight lines that cannot roll open."""

    @property
    def table_friction(self) -> float:
        """Coulomb's coefficient."""
        return 1.4 * self.friction

    @property
    def layer_friction(self) -> float:
        return 0.55 * self.friction
