"""The coba adapter, inside coba's own experiments and evaluators."""

import copy
import importlib
import subprocess
import sys
from pathlib import Path

import coba
import numpy as np
import pytest

import banditcore
from banditcore.compat.coba import CobaLearner


def rewards(environments, learner, evaluator=None):
    """Not through `Experiment`, which would catch errors."""
    rows = (evaluator or coba.SequentialCB()).evaluate(environments[0], learner)
    return np.array([row["reward"] for row in rows])


def linear(count=300, n_context=3, n_action=2):
    return coba.Environments.from_linear_synthetic(
        count,
        4,
        n_context,
        n_action,
        n_coefficients=None,
        reward_features=["xa"] if n_context else ["a"],
    )


def labelled(form, labels=("no", "yes")):
    signs = np.random.default_rng(0).choice([-1.0, 1.0], 200).tolist()
    answers = [labels[sign > 0] for sign in signs]
    return coba.Environments.from_supervised(
        list(map(form, signs)), answers, label_type="c"
    ).materialize()


def test_one_learner_serves_each_kind_of_environment_in_an_experiment():
    environments = linear().binary() + linear(n_action=0).binary() + labelled(lambda s: {"s": s})
    learners = [CobaLearner(seed=0), coba.RandomLearner()]
    evaluator = coba.SequentialCB(record=["reward"])
    result = coba.Experiment(environments, learners, evaluator).run(processes=1, quiet=True)
    assert list(result.learners.to_pandas()["family"]) == ["banditcore.GuardedLinUCB", "Random"]
    means = (
        result.interactions.to_pandas().groupby(["learner_id", "environment_id"])["reward"].mean()
    )
    assert len(means) == 6
    assert (means[0] > means[1] + 0.2).all()


@pytest.mark.parametrize(
    "form",
    [float, str, lambda s: [s, "text", None], lambda s: (0.5, s), lambda s: {str(s): 1}],
    ids=["number", "text", "mixed", "tuple", "sparse"],
)
@pytest.mark.parametrize("arms", [None, []], ids=["shared", "per-arm"])
def test_each_form_of_context_is_learnt(form, arms):
    learner = CobaLearner(banditcore.LinUCB(arms=arms, seed=0))
    assert rewards(labelled(form), learner)[100:].mean() > 0.9


@pytest.mark.parametrize("labels", [(0, 1), (0.5, 7), ("0", "1")], ids=str)
def test_labels_meet_the_arms_that_a_policy_has(labels):
    known = [label for label in labels if not isinstance(label, float)]
    learner = CobaLearner(banditcore.LinUCB(1, arms=known, seed=0))
    assert rewards(labelled(float, labels), learner)[100:].mean() > 0.9
    assert len(learner.policy.arms) == 2


@pytest.mark.parametrize(
    ("environments", "shared"),
    [
        (linear(), True),
        (linear().sparse(True, True), True),
        (linear().sparse(True, False).dense(3, "lookup"), True),
        (linear(n_context=0), True),
        (linear(n_action=0), False),
        (linear(n_action=0).sparse(True, True), False),
        (coba.Environments.from_bandit_synthetic(300, 4), False),
    ],
    ids=["dense", "sparse", "lazy", "no context", "one-hot", "sparse one-hot", "neither"],
)
def test_a_class_takes_the_layout_that_the_actions_call_for(environments, shared):
    learner = CobaLearner(seed=0)
    assert rewards(environments.binary(), learner)[100:].mean() > 0.5  # twice chance
    assert (learner.policy.arms is None) == shared


def test_a_shared_linucb_chooses_as_that_of_coba():
    """Its terms are those that coba calls "a" and "ax"."""
    ours = CobaLearner(banditcore.LinUCB(2 * (1 + 3), alpha=1))
    theirs = coba.LinUCBLearner(alpha=1, features=["a", "ax"])
    np.testing.assert_array_equal(rewards(linear(), ours), rewards(linear(), theirs))


def test_the_wrong_number_of_features_is_explained():
    with pytest.raises(ValueError, match=r"number 8, but the policy has n_features=5"):
        CobaLearner(banditcore.LinUCB(5)).predict([1, 2, 3], [[1, 2], [3, 4]])


@pytest.mark.parametrize("arms", [None, []], ids=["shared", "per-arm"])
@pytest.mark.parametrize(
    "actions", [[[1.0, 2.0], [3.0, 0.0], [0.0, 1.0]], [{"u": 2}, {"v": 2}, {"u": 1, "v": 1}]]
)
def test_predict_returns_the_very_action_and_the_chance_that_score_gives(arms, actions):
    learner = CobaLearner(banditcore.LinGreedy(arms=arms, epsilon=0.3, seed=0))
    for _ in range(10):
        for action in actions:
            learner.learn([1.0], action, action is actions[1], 1 / 3)
    scores = [learner.score([1.0], actions, action) for action in copy.deepcopy(actions)]
    assert scores == pytest.approx([0.1, 0.8, 0.1])
    assert learner.score([1.0], actions[::2], actions[1]) == 0
    for _ in range(30):
        action, chance = learner.predict([1.0], actions)
        assert [chance] == [s for a, s in zip(actions, scores, strict=True) if a is action]


@pytest.mark.parametrize("n_action", [0, 2])
@pytest.mark.parametrize(
    "evaluator", [coba.RejectionCB(seed=1), coba.SequentialCB(learn="off", eval="ips")]
)
def test_it_learns_from_logs(n_action, evaluator):
    logs = linear(800, n_action=n_action).binary().logged(coba.RandomLearner())
    assert rewards(logs, CobaLearner(seed=0, explore=0.1), evaluator).mean() > 0.45


@pytest.mark.parametrize("n_context", [0, 3])
def test_coba_splits_its_batches(n_context):
    learner = CobaLearner(seed=0)
    assert len(rewards(linear(40, n_context).batch(8), learner)) == learner.policy.n_updates == 40


def test_the_probe_of_score_and_a_copy_leave_the_learner_alone():
    learner = CobaLearner(banditcore.LinTS, seed=0)
    assert coba.SafeLearner(learner).has_score
    first, second = (rewards(linear(30), copy.deepcopy(learner)) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert learner.policy is None
    assert learner.params == {"family": "banditcore.LinTS", "seed": 0}


def test_mistakes_are_refused_early():
    with pytest.raises(TypeError, match="alhpa"):
        CobaLearner(banditcore.LinUCB, alhpa=1)
    with pytest.raises(TypeError, match="built already"):
        CobaLearner(banditcore.LinUCB(), seed=1)
    with pytest.raises(ValueError, match="continuous"):
        CobaLearner().predict([1.0], [])


def test_it_does_not_import_coba():
    code = "import sys, banditcore.compat.coba; sys.exit('coba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_evidence_script_plays_every_problem(monkeypatch, capsys):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "evidence")
    script = importlib.import_module("coba_learners")
    monkeypatch.setattr(script, "ROUNDS", 10)
    script.print_results(script.play([1], {"LinUCB": coba.LinUCBLearner}))
    assert capsys.readouterr().out.count("\n|") == 2 + 11 + 1
