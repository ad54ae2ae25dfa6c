"""The folding loop as an operator drives it.

    folding = Folding(Options(goal="half"), listener=window.show_state)
    folding.open()                          # returns at once; frames flow, then a proposal appears
    folding.confirm(folding.state.offer)
    await folding.idle()
    await folding.close()

Call everything but `stop` on the event loop's thread, where the listener is called too. No command waits or raises:
slow work goes on as a job, and what goes wrong appears in `State.error`. Commands about what is on show (confirm,
edit, skip, overrule) do nothing while a job runs; choices (goal, policy, cell, mask) wait their turn.
Pixels are those of the camera's frame.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from app.controllers.loop import autorun, goal_capture, goal_design, setup, subgoals
from app.controllers.loop.draft import Draft, Handle, Pixel
from app.controllers.loop.edits import Editor
from app.controllers.loop.jobs import Jobs, reported
from app.controllers.loop.loop import Loop
from app.controllers.loop.state import State
from app.controllers.options import Options
from app.hardware.cell import Cell
from app.models.frame import Frame
from app.models.garments.garment import BY_TYPE
from app.models.goal import Goal
from app.models.keypoints.weights import detector_weights
from app.models.layout import Mode
from app.models.networks.model_registry import policy_of
from app.models.policies.policy import Policy
from app.models.records.events import Rejected

if TYPE_CHECKING:
    from app.controllers.demonstration import Demonstration

FIRST_GOAL = "half"


class Folding:
    def __init__(self, options: Options, listener: Callable[[State], None] = lambda state: None) -> None:
        """Without a goal, every policy but `human` starts on `FIRST_GOAL`."""
        if options.goal is None and options.policy != "human":
            options = replace(options, goal=BY_TYPE if policy_of(str(options.policy)) == "keypoints" else FIRST_GOAL)
        self._loop = Loop(options, listener)
        self._editor = Editor(self._loop)
        self._jobs = Jobs(self._loop, after=self._editor.foresee)

    @property
    def state(self) -> State:
        return self._loop.state

    @property
    def cell(self) -> Cell | None:
        """To read its arms and its camera's pose from. Only the gate commands them."""
        return self._loop.cell if self.state.mode else None

    @property
    def cell_spec(self) -> object:
        """What the cell was opened from."""
        return self._loop.options.cell

    @property
    def rehearses(self) -> bool:
        """Studies and set-ups that are begun now must connect to nothing."""
        return self._loop.options.rehearse or self.state.mode is Mode.REHEARSAL

    @property
    def fixed_goal(self) -> bool:
        return self._loop.options.fixed_goal

    @property
    def detector_weights(self) -> Path | None:
        """Of the policy's fine-tuned keypoint detector, if it has one."""
        return detector_weights(self._loop.options.policy, self._loop.options.weights)

    def frame(self) -> Frame | None:
        """The newest live frame, at no cost: poll it. Each new frame is a new object."""
        return self._loop.cell.latest() if self.state.mode else None

    def devices(self) -> dict[str, str | None]:
        """Each device's name, with its fault or None."""
        return self._loop.cell.faults() if self.state.mode else {}

    def open(self) -> None:
        """Connect, register the cloth, load the goal and the policy, and propose."""
        self._jobs.queue(Loop.refresh)

    async def idle(self) -> None:
        """Wait until every job has ended and the ghost is up to date."""
        await self._jobs.idle()
        await self._editor.idle()

    async def close(self) -> None:
        """Stop any motion, end the session and let go of the devices. Safe to call twice."""
        await self._jobs.cancel()
        await self._editor.idle()
        with reported(self._loop):
            await self._loop.close()

    def cancel_activity(self) -> None:
        """Give up the slow work that `State.activity` names. What was there before stays."""
        self._loop.background.cancel()

    # Motion

    def confirm(self, offer: int | None) -> None:
        """Carry out the action or recovery motion of the snapshot that the operator saw: pass its `offer`."""
        if offer is not None and offer == self.state.offer:
            self._jobs.start(Loop.confirm, offer)

    def dry_run(self, offer: int | None) -> None:
        """Hover through the action of the snapshot that the operator saw, without touching the cloth."""
        if offer is not None and offer == self.state.offer:
            self._jobs.start(Loop.dry_run, offer)

    def run_to_end(self, most_actions: int = autorun.MOST_LIVE_ACTIONS) -> None:
        """Confirm each proposal. On a real cell ask first, each time; there it ends at `most_actions` or any doubt."""
        self._jobs.start(autorun.run_to_end, most_actions)

    def pause(self) -> None:
        """End `run_to_end` after the action under way."""
        self._loop.update(unattended=False)

    def stop(self) -> None:
        """Stop every arm before returning, and latch. Callable from any thread, at any time."""
        self._loop.stop()

    def release(self) -> None:
        """Release the stop and clear faults. Nothing moves: recovery is offered where the arms need it."""
        self._jobs.queue(Loop.release, self._loop.stops_asked)

    def arm(self) -> None:
        """Allow motion. Ask first whether the hardware emergency stop is within reach."""
        self._jobs.start(Loop.arm)

    def disarm(self) -> None:
        """Forbid motion, stopping any that is under way."""
        self._loop.disarm()

    # The pending moves

    def click(self, pixel: Pixel) -> None:
        """A pick, then its place, with any policy. In a two-arm cell a second pair adds a move; a third starts anew."""
        self._editor.click(pixel)

    def drag(self, index: int, handle: Handle, pixel: Pixel, done: bool = True) -> None:
        """Move an end of `state.moves[index]`. Pass `done=False` until the button is let go: one drag, one undo."""
        self._editor.drag(index, handle, pixel, done)

    def remove_move(self, index: int) -> None:
        self._editor.edit(lambda draft: draft.edited(draft.moves[:index] + draft.moves[index + 1 :]))

    def reject(self) -> None:
        """Drop the pending moves. Undo brings them back."""
        if self.state.moves or self.state.pick_px:
            self._editor.edit(lambda draft: draft.edited(()), Rejected)

    def undo(self) -> None:
        if self.state.design:
            self._jobs.start(goal_design.undo)
        else:
            self._editor.edit(Draft.undone)

    def redo(self) -> None:
        if self.state.design:
            self._jobs.start(goal_design.redo)
        else:
            self._editor.edit(Draft.redone)

    def propose_again(self) -> None:
        """Take a new picture and propose from it. This is also the way to try again after an error."""
        self._jobs.start(Loop.refresh)

    # Sub-goals

    def skip_subgoal(self) -> None:
        self._jobs.start(subgoals.skip)

    def repeat_subgoal(self) -> None:
        """Return to the sub-goal of the last action, with its three actions anew."""
        self._jobs.start(subgoals.repeat)

    def select_subgoal(self, index: int) -> None:
        self._jobs.start(subgoals.select, index)

    def overrule(self, reached: bool) -> None:
        """True calls the sub-goal in hand reached; False reopens the last one that was. Both calls are recorded."""
        self._jobs.start(subgoals.overrule, reached)

    # Choices

    def choose_goal(self, goal: str | Path | Goal | None) -> None:
        """A goal that cannot be loaded leaves the old one in place. With None the operator folds by clicks."""
        self._jobs.queue(setup.choose_goal, goal)

    def choose_policy(self, policy: str | Policy) -> None:
        self._jobs.queue(setup.choose_policy, policy)

    def choose_cell(self, cell: str | Path, rehearse: bool = False) -> None:
        """Change to another cell, or to a frame or a folder of frames as the camera. A stop stays latched.

        An example is always rehearsed, and so is any real cell in a session that began as a rehearsal.
        """
        self._jobs.queue(setup.choose_cell, cell, rehearse)

    def set_fixed_goal(self, fixed: bool) -> None:
        self._jobs.queue(setup.set_fixed_goal, fixed)

    def set_depth_scale(self, depth_scale_m: float) -> None:
        """Give the depth unit of stored frames that have none. A goal or cell that was just refused is retried."""
        self._loop.options = replace(self._loop.options, depth_scale_m=depth_scale_m)
        if self.state.error and self._jobs.last:
            job, arguments = self._jobs.last
            if job in (setup.choose_goal, setup.choose_cell):
                self._jobs.queue(job, *arguments)
            else:
                self.propose_again()

    def show_frame(self, index: int) -> None:
        """In REPLAY, go to another of the stored frames."""
        self._jobs.queue(setup.show_frame, index)

    # The cloth and its mask

    def register_cloth(self) -> None:
        """Take the cloth as it lies now for flat, and start the goal again."""
        self._jobs.queue(setup.register_as_flat)

    def new_towel(self) -> None:
        """In simulation, lay out a flat towel in a new pose. Elsewhere, disarm so that the operator can."""
        self._jobs.queue(setup.new_towel)

    def register_size(self, width_m: float, length_m: float) -> None:
        """Register a towel by its sides, however it lies. A simulation lays out one of that size."""
        self._jobs.queue(setup.register_size, width_m, length_m)

    def crumple(self) -> None:
        """In simulation, make a heap of the cloth. The goal then begins with flattening."""
        self._jobs.queue(setup.crumple)

    def flatten_again(self) -> None:
        """Start the goal anew, by flattening the cloth as it lies."""
        self._jobs.queue(Loop.flatten_again)

    def mark_cloth(self, pixel: Pixel, on_cloth: bool) -> None:
        """Correct the mask: this pixel is cloth, or is not."""
        self._jobs.queue(setup.mark_cloth, pixel, on_cloth)

    def vouch_for_cloth(self) -> None:
        """What `State.not_cloth` marks is cloth, and may be grasped. The session records that."""
        self._jobs.start(setup.vouch_for_cloth)

    def set_region(self, polygon_px: list[Pixel] | None) -> None:
        """Look for the cloth inside this polygon only; None looks everywhere."""
        self._jobs.queue(setup.correct_mask, {"region_px": polygon_px})

    def set_segment_anything(self, used: bool) -> None:
        self._jobs.queue(setup.correct_mask, {"segment_anything": used})

    def clear_mask_hints(self) -> None:
        """Forget the marks and the region. The picture of the empty table stays."""
        self._jobs.queue(setup.correct_mask, {"region_px": None, "on_cloth_px": (), "off_cloth_px": ()})

    def picture_empty_table(self) -> None:
        """Take the table as it is now for empty. In simulation the towel is left out of that picture."""
        self._jobs.queue(setup.picture_empty_table)

    # Capturing a goal

    def begin_capture(self) -> None:
        """Picture the cloth as the goal's start. A real cell disarms; in simulation the operator folds by clicks."""
        self._jobs.queue(goal_capture.begin)

    def capture_subgoal(self) -> None:
        self._jobs.start(goal_capture.add)

    def discard_subgoal(self) -> None:
        """Drop the sub-goal that was captured last."""
        self._jobs.start(goal_capture.discard)

    def save_captured_goal(self, folder: Path) -> None:
        """Save the captured goal in a new folder, and make it the goal."""
        self._jobs.queue(goal_capture.save, folder)

    def cancel_capture(self) -> None:
        self._jobs.queue(goal_capture.cancel)

    def watch_hands(self, demonstration: Demonstration, done: asyncio.Event) -> None:
        """Add what hands show to the demonstration until `done`. The cell disarms, and cannot be armed meanwhile."""
        self._jobs.queue(demonstration.watch, done)

    # Designing a goal

    def begin_design(self) -> None:
        """Start a recipe on a simulated cloth like the registered one. A real cell disarms."""
        self._jobs.queue(goal_design.begin)

    def design_fold(self, stroke: goal_design.Stroke, start_px: Pixel, end_px: Pixel) -> None:
        """Add a step, from a drag or a fold line on the design's picture. `undo` and `redo` go through the steps."""
        self._jobs.start(goal_design.fold, stroke, start_px, end_px)

    def flip_fold(self) -> None:
        self._jobs.start(goal_design.flip)

    def save_design(self, path: Path) -> None:
        """Save the recipe as a new file, and make it the goal."""
        self._jobs.queue(goal_design.save, path)

    def cancel_design(self) -> None:
        self._jobs.queue(goal_design.cancel)
