"""`load` turns any damaged file into a working policy or a ValueError, promptly."""

import io
import signal
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import archives
import numpy as np
import pytest
from builders import POLICIES, rounds, saved, trained
from processes import MEGABYTE, headroom, linux_only, run_alone
from test_saved_format_2 import FOLDER, NAMES, row, teach

import banditcore

ODD_VALUES = [
    *[None, True, "", "x", "LinUCB", "SupLinUCB", "Policy", "load", [], [[]], {}, [0, 0], ["a"]],
    *[-1, 0, 1, 2, 7, 8192, 2**24, 2**31, 2**63, 2**200, 10**400],
    *[-0.5, 0.5, 1 + 1e-9, 1e-300, 1e300, float("nan"), float("inf")],
]
ODD_NUMBERS = [0, -1, 1, 2**31, 2**62, -(2**62), 5e-324, 1e-200, 1e200, 1.7e308, np.nan, np.inf]


def pick(rng, options):
    return options[rng.integers(len(options))]


def overwrite_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        start = rng.integers(len(data))
        patch = pick(rng, [rng.bytes(1), b"\0", b"9", b"\xff" * 4, b"\xff\xff\xff\x7f"])
        data[start : start + pick(rng, [len(patch)] * 6 + [0, 30])] = patch
    return bytes(data)


def damage_container(rng, members):
    return archives.seal(overwrite_bytes(rng, archives.pack(members)))


def damage_member(rng, members):
    name = pick(rng, list(members))
    return archives.pack(members | {name: overwrite_bytes(rng, members[name])})


def shuffle_members(rng, members):
    name, other = pick(rng, list(members)), pick(rng, list(members))
    without = {key: content for key, content in members.items() if key != name}
    deeply_nested = {"header.json": "[" * 100_000}
    changes = [{}, {name: members[other]}, {name: b""}, {f"x{name}": members[name]}, deeply_nested]
    return archives.pack(without | pick(rng, changes))


def slots(node):
    """Every (container, key) in a JSON document."""
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from slots(node[key])


def damage_header(rng, members):
    header = archives.header(members)
    container, key = pick(rng, list(slots(header)))
    if rng.random() < 0.1:
        del container[key]
    else:
        container[key] = pick(rng, ODD_VALUES)
    return archives.pack(archives.with_header(members, header))


def damage_array(rng, members):
    name = pick(rng, archives.array_names(members))
    array = np.load(io.BytesIO(members[name]))
    if array.size and rng.random() < 0.7:
        with np.errstate(invalid="ignore"):
            odd = np.array(pick(rng, ODD_NUMBERS)).astype(array.dtype)
        array.flat[pick(rng, [rng.integers(array.size)] * 3 + [slice(None)])] = odd
        return archives.pack(members | {name: archives.npy(array)})
    rows = np.atleast_1d(array)
    reshaped = [rows[1:], rows[..., 1:], rows.T, rows[None], np.concatenate([rows, rows])]
    retyped = [array.astype(dtype) for dtype in ("?", "f4", ">f8", "c16", "U3")]
    claims = [archives.npy_claiming(shape) for shape in [(2**28,), (2**40, 2**40), (-1,)]]
    content = pick(rng, [*map(archives.npy, reshaped + retyped), *claims])
    return archives.pack(members | {name: content})


MUTATIONS = [damage_container, damage_member, shuffle_members, damage_header, damage_array]


def exercise(policy, rng, n_rounds=3):
    """Whatever loads must serve, learn and save like any other policy."""
    if policy.arms != ():
        if policy.n_features is None:
            Xs = [row(policy, i) for i in range(300, 300 + n_rounds)]
            Xs = Xs if policy.arms else [Xs]
        else:
            Xs = rounds(policy, rng, n_rounds)
        try:
            teach(policy, range(300, 300 + n_rounds))
        except (TypeError, ValueError) as error:  # the file has given a field another kind
            assert policy.n_features is None and "field" in str(error)
            return
        policy.select_many(Xs)
        if isinstance(policy, banditcore.ScoringPolicy):
            assert np.isfinite(policy.decide(Xs[0], k=2).probabilities).all()
            assert np.isfinite(policy.estimate(Xs)).all()
            try:
                policy.forget(0.5)
            except ValueError as error:  # as for an undamaged model whose ridge is lost in rounding
                assert "rescale the features" in str(error)
    banditcore.load(io.BytesIO(saved(policy)))


def fuzz(folder, n_files, capped):
    path, rng, outcomes = Path(folder) / "damaged", np.random.default_rng(0), Counter()
    originals = [archives.unpack((FOLDER / f"{name}.bandit").read_bytes()) for name in NAMES]
    for kind in POLICIES:
        exercise(policy := trained(kind, 3, fit_intercept=True), rng)
        originals.append(archives.unpack(saved(policy)))
    with headroom(200 * MEGABYTE) if capped else nullcontext():
        for _ in range(n_files):
            signal.alarm(20)
            path.write_bytes(pick(rng, MUTATIONS)(rng, pick(rng, originals)))
            try:
                policy = banditcore.load(path)
            except ValueError:
                outcomes["refused"] += 1
            else:
                exercise(policy, rng)
                outcomes["loaded"] += 1
    print(dict(outcomes))
    assert min(outcomes["refused"], outcomes["loaded"]) > n_files / 50


def forge_each_field(name, odds):
    rng, n_loaded, failures = np.random.default_rng(0), 0, []
    members = archives.unpack((FOLDER / f"{name}.bandit").read_bytes())
    for member in archives.array_names(members):
        array = np.load(io.BytesIO(members[member]))
        for odd in odds if array.dtype == float and array.size else ():
            signal.alarm(20)
            forged = archives.pack(members | {member: archives.npy(np.full_like(array, odd))})
            try:
                policy = banditcore.load(io.BytesIO(forged))
            except ValueError:
                continue
            n_loaded += 1
            try:
                exercise(policy, rng, n_rounds=20)
            except (AssertionError, ValueError) as error:
                failures.append((member, odd, str(error)))
    assert not failures, failures
    assert n_loaded > 20 * len(odds)


@linux_only
@pytest.mark.parametrize(("name", "odds"), [("mid-refit", [0, 0.5, 1e200]), ("catalogue", [1e200])])
def test_no_value_in_the_guides_state_breaks_it(name, odds):
    run_alone(forge_each_field, name, odds)


@linux_only
@pytest.mark.parametrize("capped", [False, pytest.param(True, marks=pytest.mark.address_limit)])
def test_damaged_files(capped, tmp_path, effort):
    """After a failure, the file at fault is `damaged` in the test's temporary directory."""
    run_alone(fuzz, str(tmp_path), (1500 if capped else 500) * effort, capped, timeout=120 * effort)
