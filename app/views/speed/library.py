"""Timing Foldstation as Python calls it."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import torch

from app import Frame, load_policy, observe
from app.models.cloth.cloth import Cloth, Fabric
from app.models.cloth.mesh import rectangle
from app.models.cloth.pbd import ParticleCloth
from app.models.geometry import lifted
from app.models.keypoints.detector import load_detector
from app.models.learning.synthetic.shards import unseen_picture
from app.models.networks.augmented_views import VIEWS
from app.models.networks.flow import FlowNetwork
from app.models.networks.flow_paper import PaperNetwork
from app.models.networks.inference import inference_for
from app.models.networks.weights import shipped_weights
from app.models.networks.window import CHANNELS
from app.models.observation import Observation
from app.models.policies.policy import Policy
from app.models.records.recording import read_recording
from app.views.reports.paper_figure import PAGE_MM, draw_figure, rendered, usual_panels
from app.views.reports.scenes import Scene
from app.views.speed.inputs import LARGE, LIVE, PHOTO, SMALL, Inputs, pixels
from app.views.speed.timing import Timing, medians_ms, peak_mb

PARTICLES = 600, 6000
HAS_MUJOCO = find_spec("mujoco") is not None


def folds(inputs: Inputs) -> Iterator[Timing]:
    for particles in PARTICLES:
        cloth = ParticleCloth(rectangle(0.3, 0.3, particles), Fabric())
        yield _timed(inputs, "fold", f"{particles} particles", partial(_fold, cloth))
    if HAS_MUJOCO:
        from app.models.cloth.mujoco_cloth import MujocoCloth

        peer = MujocoCloth(rectangle(0.3, 0.3, PARTICLES[0]), Fabric())
        yield Timing("python", "fold in MuJoCo", f"{PARTICLES[0]} particles", *medians_ms(partial(_fold, peer), 1))


def networks(inputs: Inputs) -> Iterator[Timing]:
    """Each in both engines, so that the peer is judged by whichever suits it."""
    flow, paper = shipped_weights(FlowNetwork).network, shipped_weights(PaperNetwork).network
    for network, views in ((flow, 1), (paper, 1), (flow, VIEWS)):
        pictures = torch.rand(views, CHANNELS, *[network.cells] * 2, generator=torch.manual_seed(inputs.seed))
        for engine, infer in (("OpenCV", inference_for(network)), ("torch", torch.inference_mode()(network.infer))):
            infer(pictures)
            times_ms = medians_ms(partial(infer, pictures), inputs.repeats)
            yield Timing("python", f"{network.name}'s networks", f"batch of {views} in {engine}", *times_ms)


def pictures(inputs: Inputs) -> Iterator[Timing]:
    alone, with_twin, detector = load_policy("flow", twin=False), load_policy("flow"), load_detector()
    for size_px in (SMALL, LIVE, LARGE, PHOTO):
        (flat, folded), timed = inputs.frames(size_px), partial(_timed, inputs, input=pixels(size_px))
        goal = observe(folded)
        alone.reset(observe(flat))
        yield timed("observe", work=partial(observe, flat))
        yield timed("frame to proposal", work=partial(_propose, alone, flat, goal))
        assert flat.color is not None
        yield timed("keypoints", work=partial(detector.detect, flat.color))
        if size_px == LIVE:
            yield timed("new cloth to proposal, with the twin", work=partial(_begin, with_twin, flat, goal))


def garments(inputs: Inputs) -> Iterator[Timing]:
    """The detector looks again while it is in doubt, so this is the median of different pictures."""
    colors = iter([unseen_picture(inputs.seed, number)[0] for number in range(inputs.repeats + 1)])
    (detect := load_detector().detect)(next(colors))
    yield Timing("python", "keypoints", "synthetic pictures", *medians_ms(lambda: detect(next(colors)), inputs.repeats))


def sessions(inputs: Inputs) -> Iterator[Timing]:
    for steps in inputs.steps:
        yield Timing("python", "record", f"{steps} steps", *medians_ms(partial(inputs.write_session, steps), 1))
        yield _timed(inputs, "read", f"{steps} steps", partial(read_recording, inputs.session(steps)))


def figures(inputs: Inputs) -> Iterator[Timing]:
    flat, folded = map(observe, inputs.frames(LIVE))
    proposal = load_policy("flow", twin=False).propose(flat, folded)
    for rows in (1, 6):
        scenes = [Scene("Step", flat, folded, proposal.moves, proposal.layers, folded)] * rows
        yield Timing("python", "figure", f"{rows} steps", *medians_ms(partial(_pdf, scenes), inputs.repeats))


def _timed(inputs: Inputs, job: str, input: str, work: Callable[[], object]) -> Timing:
    work()  # the first call loads and compiles
    return Timing("python", job, input, *medians_ms(work, inputs.repeats), peak_mb(work))


def _pdf(scenes: list[Scene]) -> bytes:
    return rendered(draw_figure(scenes, usual_panels(scenes), PAGE_MM), ".pdf")


def _fold(cloth: Cloth) -> None:
    """Along a diagonal, from the grasp until it has settled."""
    cloth.lay(lifted(cloth.mesh.rest_m, cloth.fabric.thickness_m / 2))
    cloth.fold([(-0.15, -0.15)], [(0.15, 0.15)])


def _propose(policy: Policy, frame: Frame, goal: Observation) -> None:
    policy.propose(observe(frame), goal)


def _begin(policy: Policy, frame: Frame, goal: Observation) -> None:
    policy.reset(flat := observe(frame))
    policy.propose(flat, goal)
