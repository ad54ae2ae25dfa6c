"""The commands of the Teach menu. Their windows take buttons from the table that lists these, and so load late."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.views.console.window import Console


def demonstrate(console: "Console") -> None:
    from app.views.console.demonstrations.window import DemonstrationWindow

    (console.findChild(DemonstrationWindow) or DemonstrationWindow(console)).bring_forward()


async def train(console: "Console") -> None:
    from app.views.console.training.window import open_training

    await open_training(console)
