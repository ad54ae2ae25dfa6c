"""One case in a simulated cell, an action at a time. The cloth follows each plan at once, so no event loop runs."""

from dataclasses import replace

from app.hardware.gate import Gate
from app.hardware.simulated.camera import EXPOSURES
from app.hardware.simulated.cell import SimulatedCell, simulated_cell
from app.models.action import Action
from app.models.cloth.render import cloth_mask
from app.models.errors import BadInput
from app.models.evaluation.case import Case
from app.models.goal import Goal
from app.models.goals.alignment import align_goal
from app.models.goals.flat import flatten_goal
from app.models.layout import open_table
from app.models.motion.planner import PlannedAction, plan_action
from app.models.observation import Observation
from app.models.perception.observe import observe
from app.models.perception.occupancy import measure_obstacles


class Episode:
    def __init__(self, case: Case, arms: int = 2, cell: SimulatedCell | None = None, true_mask: bool = False) -> None:
        """The case brings its cloth and camera to the cell. Without one, there are this many ideal `arms`.

        With `true_mask`, the simulator says where the cloth is in each picture, and nothing searches for it.
        """
        self._true_mask = true_mask
        cell = cell or simulated_cell(case.cloth, case.scene, open_table(arms))
        cell.world.cloth, cell.world.scene, cell.table_from_camera = case.cloth, case.scene, case.believed_pose
        self.case, self.cell, self._gate = case, cell, Gate(cell)
        self.made: list[tuple[Action, bool]] = []
        """Each action that was carried out, and whether its moves were made in turn."""
        self.lost: str | None = None
        """Why the last picture showed no cloth. The observation is then the one before."""
        self.observation = self._look()
        self.flat = case.flat or self.observation
        self.goal = self._laid_goal()
        self.scores = case.score(case.cloth.positions_m)

    def plan(self, moves: Action) -> PlannedAction:
        """Raises `BadInput` or `UnsafeMotion` with the reason why the cell would refuse."""
        cell, gate = self.cell, self._gate
        return plan_action(moves, self.observation, cell.layout, cell.gripper_poses(), gate.check, gate.obstacles)

    def act(self, moves: Action) -> PlannedAction:
        """Raises as `plan` does, and has then changed nothing."""
        planned = self.plan(moves)
        self.case.cloth.follow(planned.plan)
        self.made.append((moves, planned.in_turn is not None))
        self.scores = self.case.score(self.case.cloth.positions_m)
        try:
            self.observation = self._look()
        except BadInput as error:
            self.lost = str(error)
        return planned

    def next_subgoal(self) -> int:
        """The index of the one after the stage that the cloth's outline is most like. It goes by pictures alone."""
        stages = self.goal.start or self.flat, *self.goal.subgoals[:-1]
        if len(stages) == 1:
            return 0
        return max(range(len(stages)), key=lambda index: self.observation.iou(stages[index]))

    def _look(self) -> Observation:
        cell, gate = self.cell, self._gate
        mask = cloth_mask(self.case.cloth, self.case.scene.viewpoint) if self._true_mask else None
        seen = observe(replace(cell.world.picture(EXPOSURES), mask=mask, table_from_camera=cell.camera_pose()))
        gate.obstacles = measure_obstacles(gate.obstacles, seen.frame, cell.layout, cell.spheres_m())
        return seen

    def _laid_goal(self) -> Goal:
        if not isinstance(goal := self.case.goal, Goal):
            return flatten_goal(self.flat, self.observation)
        return goal if self.case.fixed_goal else align_goal(goal, self.observation, self.flat, self.cell.layout)
