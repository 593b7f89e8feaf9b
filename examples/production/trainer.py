"""The trainer learns the log in order, and saves for the workers. See docs/production.md."""

import argparse
import json
import logging
import os
import time

from storage import POLICY, SCHEMA, connect

from banditcore import GuardedLinUCB
from banditcore.serving import load_checkpoint, save_checkpoint

BATCH = 10_000


def new_policy():
    # Exploring gives every arm a chance in every round, so the log can judge other policies.
    return GuardedLinUCB(arms=["email", "sms", "none"], explore=0.1)


def learn(db, policy, rows):
    for decision, context, arm, reward in rows:
        try:
            policy.update(json.loads(context), reward, arm, unknown="skip")
        except (TypeError, ValueError) as error:
            # A worker may have let a field through before it was known to be of another kind.
            logging.warning("decision %d is learnt without its context: %s", decision, error)
            db.execute("UPDATE decisions SET error = ? WHERE id = ?", (ascii(error), decision))
            policy.update({}, reward, arm, unknown="skip")


def train(wait, interval):
    db = connect()
    db.executescript(SCHEMA)
    if not os.path.exists(POLICY):
        save_checkpoint(new_policy(), POLICY, position=0)
    policy, position = load_checkpoint(POLICY)
    if position > db.execute("SELECT coalesce(max(id), 0) FROM decisions").fetchone()[0]:
        raise SystemExit(f"{POLICY} has learnt decision {position}, which this log does not reach")

    while True:
        db.execute(
            "UPDATE decisions SET reward = 0 WHERE reward IS NULL AND time <= ?",
            (time.time() - wait,),
        )
        rows = db.execute(
            "SELECT id, context, arm, reward FROM settled WHERE id > ? ORDER BY id LIMIT ?",
            (position, BATCH),
        ).fetchall()
        if rows:
            learn(db, policy, rows)
            position = rows[-1][0]
            save_checkpoint(policy, POLICY, position)
        if len(rows) < BATCH:
            time.sleep(interval)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wait", type=float, default=600, help="seconds until no reward is zero")
    parser.add_argument("--interval", type=float, default=5, help="seconds between saves")
    train(**vars(parser.parse_args()))
