"""Records the README's animation from the real console: `python docs/animation.py`.

Motion is sampled by the simulated cell's clock, so it plays at twice its true speed on any machine. The waits for a
proposal are left out.
"""

import asyncio
import os
import tempfile
from pathlib import Path

import qasync
from PIL import Image, ImageQt

from app.controllers.options import Options
from app.views.console.launch import application
from app.views.console.theme import DARK
from app.views.console.window import Console

_WINDOW_PX, _PICTURE_PX = (1366, 768), (1024, 576)
_FRAME_MS, _PAUSE_MS, _SPEED = 100, 2000, 2


async def record() -> list[tuple[Image.Image, int]]:
    """Each picture, and the milliseconds for which it is shown."""
    console = Console(Options(goal="double-rectangle", seed=3, record=False))
    console.set_theme(DARK)
    console.resize(*_WINDOW_PX)
    console.docks.arrange()
    operating, shots = asyncio.ensure_future(console.operate()), []

    def shoot(shown_ms: int) -> None:
        picture = ImageQt.fromqpixmap(console.grab()).convert("RGB")
        shots.append((picture.resize(_PICTURE_PX, Image.Resampling.LANCZOS), shown_ms))

    async def pause() -> None:
        await console.folding.idle()
        await asyncio.sleep(1)  # for the expected result, and a live frame without grippers
        shoot(_PAUSE_MS)

    await asyncio.sleep(0.1)
    await pause()
    clock = console.folding.cell.clock
    while console.state.can_confirm:
        console.commands["confirm"].trigger()
        done, due_s = asyncio.ensure_future(console.folding.idle()), clock.now_s()
        while not done.done():
            if console.state.moving and clock.now_s() > due_s:
                shoot(_FRAME_MS)
                due_s += _SPEED * _FRAME_MS / 1000
            await asyncio.sleep(0.01)
        await pause()
    console.close()
    await operating
    return shots


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, qasync.QEventLoop(application()) as loop:
        os.environ["XDG_CONFIG_HOME"] = scratch  # The user's layout is neither shown nor changed.
        asyncio.set_event_loop(loop)
        pictures, shown_ms = zip(*loop.run_until_complete(record()), strict=True)
    path = Path(__file__).with_name("console.webp")
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=shown_ms, loop=0, quality=60)
