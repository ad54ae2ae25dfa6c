"""Everything that the operator can ask for, declared once for menus, keys, buttons and the command palette."""

from app.controllers.loop.state import Mark, Phase, State
from app.models.layout import Mode
from app.views.console import asking, choosing, side_commands
from app.views.console.actions import Command
from app.views.console.host import Host
from app.views.console.tools import Tool


def _idle(state: State) -> bool:
    return state.mode is not None and not (state.busy or state.stopped)


def _can_change(state: State) -> bool:
    """A design holds the cell, the cloth and the goal as they are, until it is saved or cancelled."""
    return not (state.moving or state.unattended or state.design)


def _can_choose(state: State) -> bool:
    return state.mode is not None and _can_change(state) and not state.stopped


def _following_goal(state: State) -> bool:
    return state.goal is not None and state.phase in (Phase.READY, Phase.FINISHED)


def _in_subgoal(state: State) -> bool:
    return state.goal is not None and state.phase is Phase.READY


def _has_captures(state: State) -> bool:
    return _idle(state) and len(state.captured or ()) > 1


def _can_save(state: State) -> bool:
    return not state.busy and len(state.design.stages) > 1 if state.design else _has_captures(state)


def _tool(name: str, text: str, keys: str, tool: Tool) -> Command[Host]:
    return Command(
        name,
        text,
        keys,
        lambda c: c.use_tool(tool),
        lambda s: tool.designs == bool(s.design),
        lambda c: c.camera.tool is tool,
    )


def _step_frame(name: str, text: str, keys: str, step: int) -> Command[Host]:
    return Command(
        name,
        text,
        keys,
        lambda c: c.folding.show_frame(c.state.replay[0] + step) if c.state.replay else None,
        lambda s: _can_change(s) and s.replay and 0 <= s.replay[0] + step < s.replay[1],
    )


# Each menu is a list of groups. In the lambdas, `c` is the console and `s` is the loop's state.
# fmt: off
MENUS: dict[str, list[list[Command[Host]]]] = {
    "&Session": [
        [Command("cell", "Choose a cell…", "Ctrl+L", choosing.choose_cell, _can_change),
         Command("set_up", "Set up a cell…", "Ctrl+Shift+U", asking.set_up_cell, _can_change),
         Command("open_frames", "Open stored frames…", "Ctrl+Shift+F", asking.open_frames,
                 _can_change),
         Command("policy", "Choose a policy…", "Ctrl+P", choosing.choose_policy, _can_choose)],
        [Command("replay", "Replay this session…", "Ctrl+Shift+B", side_commands.replay_this_session,
                 lambda s: s.session),
         Command("browse", "Browse the sessions…", "Ctrl+B", side_commands.browse_sessions),
         Command("save_view", "Save a figure…", "Shift+F12", side_commands.save_figure, lambda s: s.observation)],
        [Command("new_study", "New study…", "Ctrl+Alt+N", side_commands.new_study, _can_change),
         Command("open_study", "Begin or resume a study…", "Ctrl+Alt+O", side_commands.open_study, _can_change)],
        [Command("demonstrate", "Demonstrations…", "Ctrl+H", side_commands.demonstrate),
         Command("label", "Label keypoints…", "Ctrl+J", side_commands.label),
         Command("train", "Train a policy…", "Ctrl+Shift+T", side_commands.train)],
        [Command("quit", "Quit", "Ctrl+Q", lambda c: c.close())],
    ],
    "&Motion": [
        [Command("confirm", "Confirm the action", "Return; Enter", lambda c: c.folding.confirm(c.state.offer),
                 lambda s: s.can_confirm),
         Command("run", "Run to the end", "F5", asking.run_to_end, lambda s: _in_subgoal(s) and s.can_confirm
                 and s.mode is not Mode.REPLAY),
         Command("pause", "Pause after this action", "F6", lambda c: c.folding.pause(), lambda s: s.unattended),
         Command("dry_run", "Dry run: hover through the action", "F7", lambda c: c.folding.dry_run(c.state.offer),
                 lambda s: s.planned and s.can_confirm and s.mode is not Mode.REPLAY)],
        [Command("propose", "Look and propose again", "P", lambda c: c.folding.propose_again(),
                 lambda s: not (s.busy or s.stopped or s.design)),
         Command("reject", "Reject the action", "Backspace", lambda c: c.folding.reject(),
                 lambda s: s.can_edit and (s.moves or s.pick_px)),
         Command("undo", "Undo", "Ctrl+Z", lambda c: c.folding.undo(), lambda s: s.can_undo),
         Command("redo", "Redo", "Ctrl+Shift+Z; Ctrl+Y", lambda c: c.folding.redo(), lambda s: s.can_redo)],
        [Command("stop", "Stop motion", "Esc", lambda c: c.folding.stop()),
         Command("release", "Release the stop", "F8", lambda c: c.folding.release(), lambda s: s.stopped)],
        [Command("arm", "Arm…", "F2", asking.arm,
                 lambda s: _idle(s) and not (s.armed or s.design) and s.mode is not Mode.REPLAY),
         Command("disarm", "Disarm", "F3", lambda c: c.folding.disarm(), lambda s: s.armed and s.mode is Mode.LIVE)],
    ],
    "&Goal": [
        [Command("goal", "Choose a goal…", "Ctrl+G", choosing.choose_goal, _can_choose),
         Command("open_goal", "Open a recipe or picture…", "Ctrl+O", asking.open_goal_file, _can_choose),
         Command("open_goal_folder", "Open a goal folder…", "Ctrl+Shift+O", choosing.open_goal_folder, _can_choose)],
        [Command("begin_design", "Design a new goal", "Ctrl+D", lambda c: c.folding.begin_design(),
                 lambda s: _can_choose(s) and s.flat and s.captured is None),
         Command("begin_capture", "Capture a new goal", "Ctrl+K", lambda c: c.folding.begin_capture(),
                 lambda s: _can_choose(s) and s.captured is None)],
        [Command("skip", "Skip the sub-goal", "]", lambda c: c.folding.skip_subgoal(), _in_subgoal),
         Command("repeat", "Repeat the sub-goal", "[", lambda c: c.folding.repeat_subgoal(), _following_goal),
         Command("flatten_again", "Flatten and start again", "Ctrl+Shift+M", lambda c: c.folding.flatten_again(),
                 _following_goal),
         Command("reached", "Overrule: mark as reached", "Y", lambda c: c.folding.overrule(True), _in_subgoal),
         Command("not_reached", "Overrule: mark as not reached", "N", lambda c: c.folding.overrule(False),
                 lambda s: _following_goal(s) and Mark.REACHED in s.progress.marks)],
    ],
    "&Cloth": [
        [Command("new_towel", "New cloth", "Ctrl+N", lambda c: c.folding.new_towel(), _can_choose),
         Command("crumple", "Crumple the simulated cloth", "Ctrl+M", lambda c: c.folding.crumple(),
                 lambda s: _can_choose(s) and s.flat and s.simulated),
         Command("register", "Register the cloth as flat", "Ctrl+R", lambda c: c.folding.register_cloth(),
                 _can_choose),
         Command("cloth_size", "Give the towel's size…", "Ctrl+Shift+R", asking.give_cloth_size, _can_choose)],
        [_tool("moves_tool", "Click picks and places", "1", Tool.MOVES),
         _tool("cloth_tool", "Mask: click on the cloth", "2", Tool.ON_CLOTH),
         _tool("table_tool", "Mask: click off the cloth", "3", Tool.OFF_CLOTH),
         _tool("region_tool", "Mask: draw the region to look in", "4", Tool.REGION),
         Command("clear_mask", "Mask: clear the clicks and the region", "Ctrl+Backspace",
                 lambda c: c.folding.clear_mask_hints(), _can_choose),
         Command("empty_table", "Picture the empty table", "Ctrl+T", lambda c: c.folding.picture_empty_table(),
                 _can_choose)],
    ],
    "&View": [
        [Command("zoom_cloth", "Zoom to the cloth", "Z", lambda c: c.zoom_to_cloth(), lambda s: s.observation),
         Command("zoom_whole", "Show the whole picture", "0", lambda c: c.zoom_to_picture()),
         Command("keypoints", "Show live keypoints", "J", side_commands.toggle_live,
                 checked=lambda c: c.camera.keypoints.is_on(c.state)),
         Command("reset_layout", "Reset the layout", "Ctrl+0", lambda c: c.docks.arrange())],
    ],
    "&Help": [
        [Command("keys", "Find a command or its key…", "F1; /", choosing.choose_command),
         Command("manual", "Manual", "Shift+F1", side_commands.open_manual),
         Command("about", "About Foldstation", "", side_commands.show_version)],
    ],
}
# These are seldom needed, or have a button when they are. The command palette lists them under these menus' names.
UNLISTED: dict[str, list[Command[Host]]] = {
    "Session": [
        Command("open_cell", "Open a cell file…", "Ctrl+Shift+L", asking.open_cell, _can_change),
        Command("rehearse_cell", "Rehearse a cell file…", "Ctrl+Alt+Shift+L", asking.rehearse_cell, _can_change),
        Command("open_policy", "Open a policy file…", "Ctrl+Shift+P", asking.open_policy, _can_choose),
        _step_frame("next_frame", "Next frame", "PgDown", 1),
        _step_frame("previous_frame", "Previous frame", "PgUp", -1),
        Command("depth_unit", "Give the depth unit of stored pictures…", "Ctrl+U", asking.give_depth_unit),
        Command("screenshot", "Save a screenshot…", "F12", asking.save_screenshot),
        Command("session", "Open the session folder", "Ctrl+E", asking.open_session_folder, lambda s: s.session),
        Command("study_folder", "Resume from a study folder…", "Ctrl+Alt+R", side_commands.open_study_folder,
                _can_change),
        Command("cancel", "Cancel the slow work under way", "Ctrl+.", lambda c: c.folding.cancel_activity(),
                lambda s: s.activity),
    ],
    "Motion": [
        Command("retry", "Retry the missed grasp", "F4", lambda c: c.folding.confirm(c.state.offer),
                lambda s: s.missed_grasp and s.can_confirm),
        Command("recover", "Confirm the recovery step", "F9", lambda c: c.folding.confirm(c.state.offer),
                lambda s: s.recovery and s.can_confirm),
        Command("remove_move", "Remove the last move", "Del", lambda c: c.folding.remove_move(len(c.state.moves) - 1),
                lambda s: s.can_edit and s.moves),
    ],
    "Goal": [
        Command("no_goal", "Fold without a goal", "Ctrl+Shift+G", lambda c: c.folding.choose_goal(None),
                lambda s: _can_choose(s) and s.goal),
        Command("fixed_goal", "Keep the goal where it was pictured", "Ctrl+F",
                lambda c: c.folding.set_fixed_goal(not c.folding.fixed_goal), _can_choose,
                lambda c: c.folding.fixed_goal),
        Command("capture", "Capture this fold", "K", lambda c: c.folding.capture_subgoal(),
                lambda s: _idle(s) and s.captured),
        Command("discard_capture", "Discard the last capture", "Shift+K", lambda c: c.folding.discard_subgoal(),
                _has_captures),
        Command("cancel_capture", "Cancel capturing", "Ctrl+Shift+K", lambda c: c.folding.cancel_capture(),
                lambda s: _can_choose(s) and s.captured),
        _tool("drag_tool", "Fold by dragging", "D", Tool.FOLD_DRAG),
        _tool("line_tool", "Fold along a line", "L", Tool.FOLD_LINE),
        Command("flip", "Fold the line's other side instead", "F", lambda c: c.folding.flip_fold(),
                lambda s: s.phase is Phase.DESIGNING and s.design and s.design.now.other_side),
        Command("cancel_design", "Cancel designing", "Ctrl+Shift+D", lambda c: c.folding.cancel_design(),
                lambda s: s.design),
        Command("save_goal", "Save the goal…", "Ctrl+S", asking.save_goal, _can_save),
    ],
    "Cloth": [
        Command("vouch", "Accept the marked thing as cloth", "Ctrl+Shift+C", lambda c: c.folding.vouch_for_cloth(),
                lambda s: s.not_cloth and _idle(s)),
        Command("segment_anything", "Mask: use Segment Anything", "5",
                lambda c: c.folding.set_segment_anything(not c.state.hints.segment_anything), _can_choose,
                lambda c: c.state.hints.segment_anything),
    ],
}
# fmt: on
