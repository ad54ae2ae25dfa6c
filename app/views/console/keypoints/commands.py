"""What the console's menus do about keypoints. The window takes buttons from those menus, and so loads late."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.views.console.window import Console


def toggle_live(console: "Console") -> None:
    live = console.camera.keypoints
    live.chosen = not live.is_on(console.state)
    console.use_tool(console.camera.tool)  # redraws, and ticks the menu


async def label(console: "Console") -> None:
    from app.views.console.keypoints.window import open_labelling

    await open_labelling(console)
