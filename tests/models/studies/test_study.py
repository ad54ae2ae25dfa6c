from collections import Counter

import pytest

from app.models.errors import BadInput
from app.models.policies.registry import policy_names
from app.models.studies.protocol import schedule
from app.models.studies.study import example_studies, read_study
from tests.paper_study import ledger_of, study_of


def test_a_file_as_windows_saves_it_finds_its_neighbours(tmp_path):
    text = "name: Étude\npolicies: [flow, ma méthode.py]\ngoals: [half, ./plis]\nrules: {grasp_inset_m: 5e-3}\n"
    (path := tmp_path / "étude 1.YAML").write_text(text, encoding="utf-8-sig", newline="\r\n")
    study = read_study(path)
    assert [(each.name, each.policy) for each in study.policies][1] == ("ma méthode", str(tmp_path / "ma méthode.py"))
    assert [each.goal for each in study.goals] == ["half", str(tmp_path / "plis")]
    assert study.rules.grasp_inset_m == 0.005
    study.save(tmp_path / "again.yaml")
    assert read_study(tmp_path / "again.yaml") == study
    with pytest.raises(BadInput, match="exists already"):
        study.save(path)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"repeat": 3}, "Did you mean 'repeats'"),
        ({"policies": ["flow", "flow"]}, "2 entries are called 'flow'"),
        ({"policies": [{"name": "x"}]}, "policies.0.policy is missing"),
        ({"participants": 3}, "needs the policy 'human'"),
        ({"goals": [{"goal": "flatten", "start": "flat"}]}, "from a crumpled cloth"),
        ({"goals": [{"goal": "half", "tolerance_m": 45}]}, "tolerance_m"),
        ({"rules": {"coverage": 95}}, "rules.coverage"),
        ({"repeats": 10**9}, "at most 20000"),
    ],
)
def test_a_mistake_is_named(keys, cause):
    with pytest.raises(BadInput, match=cause):
        study_of(**keys)


def test_drapers_protocols_have_the_papers_thirty_trials_a_policy():
    studies = [read_study(name) for name in example_studies() if "draper" in str(name)]
    assert [study.counted_trials / len(study.policies) for study in studies] == [30, 30]
    assert {entry.policy for study in studies for entry in study.policies} <= set(policy_names())


def test_every_policy_has_each_start_once_after_the_participants_practice():
    keys = {"policies": ["a", "human", "b"], "goals": ["half", "flatten"], "cloths": ["x", "y"], "participants": 2}
    trials = schedule(study_of(**keys))
    counted = [trial for trial in trials if not trial.practice]
    starts = Counter((t.start, t.seed, t.goal, t.cloth, t.participant) for t in counted)
    assert len(starts) == len({t.seed for t in counted}) == 40 and set(starts.values()) == {3}
    assert len({(t.start, t.policy) for t in counted}) == 120
    assert [(t.number, t.participant, t.policy) for t in trials if t.practice] == [
        (number, person, "human") for number, person in [(1, "P01"), (2, "P01"), (63, "P02"), (64, "P02")]
    ]
    assert [t.start for t in counted] != sorted(t.start for t in counted)
    assert trials == schedule(study_of(**keys)) != schedule(study_of(**keys, seed=1))


def test_a_trial_is_announced_by_code_name_or_pseudonym(tmp_path):
    protocol = ledger_of(tmp_path, policies=["flow", "flow-paper", "human"]).protocol
    actors = {protocol.actor(trial) for trial in protocol.trials}
    assert len(actors) == 3 and "participant P01" in actors and "flow" not in "".join(actors)
