"""`load` turns any damaged file into a working policy or a ValueError, promptly."""

import io
import signal
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import archives
import numpy as np
import pytest
from builders import POLICIES, log, play, rounds, trained
from processes import MEGABYTE, headroom, linux_only, run_alone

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


def exercise(policy, path, rng):
    """Whatever loads must serve, learn and save like any other policy."""
    if policy.arms != ():
        Xs = rounds(policy, rng, 3)
        play(policy, Xs)
        policy.select_many(Xs)
        if isinstance(policy, banditcore.ScoringPolicy):
            assert np.isfinite(policy.estimate(Xs)).all()
            try:
                policy.forget(0.5)
            except ValueError as error:  # as for an undamaged model whose ridge is lost in rounding
                assert "rescale the features" in str(error)
    policy.save(path)
    banditcore.load(path)


def fuzz(folder, n_files, capped):
    path, rng, outcomes = Path(folder) / "damaged", np.random.default_rng(0), Counter()
    originals = []
    for kind in POLICIES:
        for options in ({"fit_intercept": True}, {"arms": ["a", 1], "feature_names": list("xyz")}):
            exercise(trained(kind, 3, **options), path, rng)
            originals.append(archives.unpack(path.read_bytes()))
    with headroom(200 * MEGABYTE) if capped else nullcontext():
        for _ in range(n_files):
            signal.alarm(20)
            path.write_bytes(pick(rng, MUTATIONS)(rng, pick(rng, originals)))
            try:
                policy = banditcore.load(path)
            except ValueError:
                outcomes["refused"] += 1
            else:
                exercise(policy, path.with_name("saved again"), rng)
                outcomes["loaded"] += 1
    print(dict(outcomes))
    assert min(outcomes["refused"], outcomes["loaded"]) > n_files / 50


def forge_each_field(folder):
    """In the middle of a pass, where all of the state is in use."""
    path, rng, n_loaded = Path(folder) / "damaged", np.random.default_rng(0), 0
    original, not_finite = trained("GuardedLinUCB", 24, 1, arms=16), []
    while not original._read("task")[0]:
        original.update_many(*log(original, rng, 1))
    original.save(path)
    members = archives.unpack(path.read_bytes())
    for name in archives.array_names(members):
        array = np.load(io.BytesIO(members[name]))
        for odd in (0, 0.5, 1e200) if array.dtype == float else ():
            signal.alarm(20)
            path.write_bytes(
                archives.pack(members | {name: archives.npy(np.full_like(array, odd))})
            )
            try:
                policy = banditcore.load(path)
            except ValueError:
                continue
            n_loaded += 1
            Xs = rounds(policy, rng, 10)
            assert set(play(policy, Xs)) <= set(policy.arms)
            if not np.isfinite(policy.estimate(Xs)).all():
                not_finite.append((name, odd))
    assert not not_finite, not_finite
    assert n_loaded > 100


@linux_only
def test_no_value_in_the_guides_state_crashes_or_hangs_it(tmp_path):
    run_alone(forge_each_field, str(tmp_path), timeout=120)


@linux_only
@pytest.mark.parametrize("capped", [False, pytest.param(True, marks=pytest.mark.address_limit)])
def test_damaged_files(capped, tmp_path, effort):
    """After a failure, the file at fault is `damaged` in the test's temporary directory."""
    run_alone(fuzz, str(tmp_path), (1500 if capped else 500) * effort, capped, timeout=120 * effort)
