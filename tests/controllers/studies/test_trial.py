"""Trials through the loop, with a policy that needs no network."""

import asyncio

import numpy as np
import pytest

from app.controllers.loop import station
from app.controllers.studies import protocol, trial
from app.controllers.studies.batch import run_automatic
from app.controllers.studies.protocol import cell_for, find_study
from app.controllers.studies.trial import TrialLoop, TrialStage
from app.models.errors import BadInput, DeviceFault
from app.models.geometry import lifted
from app.models.layout import Mode
from app.models.proposal import Proposal
from app.models.records.recording import read_recording
from app.models.records.tags import Tag, read_tags
from app.models.studies.attempt import Ending
from app.models.studies.results import score
from app.models.studies.store import StudyStore
from tests.bare_cell import spy_on
from tests.mirror_policy import MirrorPolicy


class Nudging(MirrorPolicy):
    def propose(self, seen, goal):
        return Proposal((seen.move(seen.outline_m[0], 0.9 * seen.outline_m[0]),))


class Raising(MirrorPolicy):
    def propose(self, seen, goal):
        raise KeyError("layer 3")


class Overreaching(MirrorPolicy):
    def propose(self, seen, goal):
        return Proposal((seen.move(seen.outline_m[0], (3, 3)),))


POLICIES = {"mirror": MirrorPolicy, "nudging": Nudging, "raising": Raising, "overreaching": Overreaching}


@pytest.fixture
def frozen(tmp_path, monkeypatch):
    monkeypatch.setattr(station, "load_policy", lambda name, *_, **__: POLICIES.get(name, MirrorPolicy)())
    monkeypatch.setattr(protocol, "_sha256", lambda *_: {})

    def frozen(policies, more="goals: [half]"):
        (tmp_path / "study.yaml").write_text(f"name: test\npolicies: [{policies}]\nrepeats: 1\npractice: 0\n{more}")
        return find_study(tmp_path / "study.yaml").freeze()

    return frozen


async def after(loop, *commands):
    for command in commands:
        command()
        await loop.idle()
    return loop.state


def test_errors_refusals_and_spent_budgets_are_failures(frozen):
    keys = "goals: [{goal: half, actions: 2}]\ncloths: [{name: oblong, simulated: {towel_m: [0.3, 0.2]}}]"
    ledger = frozen(", ".join(POLICIES), keys + "\nrules: {grasp_inset_m: 0.002}")
    assert len(list(run_automatic(ledger, workers=1))) == 4
    scored = {each.policy: each for each in score(StudyStore.open(ledger.folder))}
    assert len({each.measures.iou[0] for each in scored.values()}) == 1  # the same start
    assert scored.pop("mirror").figures["success"]
    assert {name: (e.attempt.ending, e.measures.actions, e.figures["success"]) for name, e in scored.items()} == {
        "nudging": (Ending.BUDGET, 2, False),
        "raising": (Ending.POLICY_ERROR, 0, False),
        "overreaching": (Ending.REFUSED, 0, False),
    }
    session = ledger.session_of(scored["overreaching"].attempt)
    assert read_tags(session) == {None: [Tag.REFUSED]} and read_recording(session).complete


def test_what_was_frozen_cannot_change(frozen, tmp_path):
    (recipe := tmp_path / "fold.yaml").write_text("steps: [{pick: [0, 0], place: [1, 1]}]")
    ledger = frozen("mirror", "goals: [fold.yaml]")
    assert find_study(tmp_path / "study.yaml").protocol == ledger.protocol
    text = recipe.read_text()
    recipe.write_text(text.replace("[1, 1]", "[1, 0]"))
    with pytest.raises(BadInput, match="The goal fold has changed"):
        list(run_automatic(ledger, workers=1))
    recipe.write_text(text)
    other = ledger.protocol.model_copy(update={"sha256": {"mirror": {"flow": "another"}}})
    with pytest.raises(BadInput, match="weights has changed"):
        list(run_automatic(StudyStore(ledger.folder, other), workers=1))
    (tmp_path / "study.yaml").write_text((tmp_path / "study.yaml").read_text().replace("repeats: 1", "repeats: 2"))
    with pytest.raises(BadInput, match="differs in repeats"):
        find_study(tmp_path / "study.yaml")
    assert not StudyStore.open(ledger.folder).attempts


@pytest.fixture
def real_table(frozen, monkeypatch):
    """Gives a study whose simulated devices the loop takes for real ones, and the cells that it has connected."""

    def real_table(policies="mirror", goal="half"):
        simulated, cells = frozen(policies, f"goals: [{{goal: {goal}, actions: 1}}]"), []

        def live(protocol, chosen, paced):
            cells.append(cell_for(simulated.protocol, chosen))
            cells[-1].mode = Mode.LIVE
            return cells[-1]

        monkeypatch.setattr(trial, "cell_for", live)
        task = protocol._task(simulated.protocol.study.goals[0], simulated.protocol.study.rules, Mode.LIVE)
        for_live = simulated.protocol.model_copy(update={"mode": Mode.LIVE, "tasks": {goal: task}})
        return StudyStore(simulated.folder, for_live), cells

    return real_table


def test_a_real_cloth_is_pictured_flat_once_and_then_laid_crumpled(real_table):
    ledger, cells = real_table("nudging, raising", "flatten")

    async def play(planned):
        loop = TrialLoop(ledger, planned)
        await after(loop, loop.open)
        if asked := loop.laying.needs_flat:
            assert "is laid" in (await after(loop, loop.arm, loop.begin)).error
            await after(loop, loop.picture_flat)
        cells[-1].crumple_cloth(np.random.default_rng(0))
        await after(loop, loop.arm, loop.begin, lambda: loop.confirm(loop.state.offer))
        await loop.close()
        return asked

    assert [asyncio.run(play(planned)) for planned in ledger.pending()] == [True, False]
    first, second = ledger.valid().values()
    assert first.match is None and second.match > 0.97
    assert all(0.2 < each.measures.coverage[0] < 0.55 for each in (first, second))
    assert not any(each.figures["best_success"] for each in score(ledger))


def test_on_a_real_table_a_fault_voids_the_trial_which_is_run_again_from_the_ghost(real_table):
    ledger, cells = real_table()
    [planned] = ledger.pending()

    async def faulty():
        loop = TrialLoop(ledger, planned)
        await after(loop, loop.open)
        commands = spy_on(cells[-1])
        assert "armed" in (await after(loop, loop.begin)).error
        state = await after(loop, loop.arm, loop.begin)
        assert state.offer and not commands  # a real cell waits for each confirmation
        assert (state.proposal, state.ghost, state.policy_name) == (None, None, "")
        edits = (lambda: loop.drag(0, "place", (300, 200)), lambda: loop.click(state.moves[0].pick_px), loop.reject)
        assert (await after(loop, *edits, loop.propose_again)).offer == state.offer

        async def unplugged():
            raise DeviceFault("The camera is gone.")

        cells[-1].camera.capture = unplugged
        assert (await after(loop, lambda: loop.confirm(state.offer))).stopped
        await loop.close()

    async def again():
        loop = TrialLoop(ledger, planned)
        await after(loop, loop.open)
        cloth = cells[-1].world.cloth
        async with asyncio.timeout(30):
            while loop.laying.match is None:
                await asyncio.sleep(0.01)
        assert loop.laying.match > 0.97
        cloth.lay(cloth.positions_m + lifted((0.06, 0)))
        state = await after(loop, loop.arm, loop.begin)
        assert "matches its ghost" in state.error and not state.armed
        cloth.lay(cloth.positions_m - lifted((0.06, 0)))
        state = await after(loop, loop.arm, loop.begin, lambda: loop.confirm(loop.state.offer))
        assert loop.stage is TrialStage.ENDED and not state.armed
        await loop.close()

    asyncio.run(faulty())
    assert planned in ledger.pending()
    asyncio.run(again())
    void, valid = StudyStore.open(ledger.folder).attempts.values()
    assert (void.ending, void.reason) == (Ending.VOID, "The camera is gone.")
    assert valid.match > 0.97 and valid.worst_mm is None and ledger.unrated() == [valid]


def test_a_stop_between_two_actions_costs_the_policy_nothing(frozen):
    ledger = frozen("nudging", "goals: [{goal: half, actions: 2}]")

    async def play():
        def stop_after_the_first():
            if len(loop.state.steps) == 1 and not stops:
                stops.append(True)
                loop.stop()

        stops, loop = [], TrialLoop(ledger, ledger.pending()[0], stop_after_the_first)
        assert (await after(loop, loop.open, loop.begin)).stopped and loop.stage is TrialStage.RUNNING
        await after(loop, loop.release)
        await loop.close()
        return loop.attempt

    attempt = asyncio.run(play())
    assert (attempt.ending, len(attempt.measures.iou)) == (Ending.BUDGET, 3)


def test_arms_left_astray_are_brought_home_before_the_cloth_is_looked_at(real_table, monkeypatch):
    ledger, _ = real_table()

    async def recover():
        loop, build = TrialLoop(ledger, ledger.pending()[0]), trial.cell_for

        def astray(*given):
            cell = build(*given)
            cell.at_home = lambda: loop.state.recovery is None and bool(confirmed)
            return cell

        confirmed = []
        monkeypatch.setattr(trial, "cell_for", astray)
        state = await after(loop, loop.open, loop.arm)
        while state.recovery:
            confirmed.append(state.recovery)
            state = await after(loop, lambda: loop.confirm(loop.state.offer))
        await loop.close()
        return len(confirmed), loop.stage, state.armed, state.flat

    assert asyncio.run(recover()) == (3, TrialStage.READY, False, None)
    assert not ledger.attempts
