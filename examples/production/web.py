"""The workers decide and log, and never learn. See docs/production.md."""

import json
import time
from functools import cache

from flask import Flask, request
from storage import POLICY, connect

import banditcore
from banditcore.inputs import check_real
from banditcore.serving import Follower

banditcore.set_num_threads(1)  # the other cores have workers of their own

app = Flask(__name__)
follower = Follower(POLICY)
db = cache(connect)  # opened at a worker's first request, since a connection must not be forked


@app.post("/decisions")
def decide():
    record, policy = request.get_json(), follower.policy
    try:
        if not isinstance(record, dict):
            raise TypeError("the body must be a JSON object")
        context = json.dumps(record, allow_nan=False)
        arm, propensity = policy.decide(record)
    except (TypeError, ValueError) as error:
        return {"error": str(error)}, 400
    row = db().execute(
        "INSERT INTO decisions (time, context, arm, propensity) VALUES (?, ?, ?, ?)",
        (time.time(), context, arm, propensity),
    )
    return {"id": row.lastrowid, "arm": arm, "rows_learnt": policy.n_updates}


@app.put("/decisions/<int(max=9000000000000000000):decision>/reward")
def reward(decision):
    """The first reward stands, so a client that got no answer can safely send its own again."""
    try:
        given = check_real(request.get_json(), "the reward", low=-1e50)
    except (TypeError, ValueError) as error:
        return {"error": str(error)}, 400
    db().execute(
        "UPDATE decisions SET reward = ? WHERE id = ? AND reward IS NULL", (given, decision)
    )
    row = db().execute("SELECT reward FROM decisions WHERE id = ?", (decision,)).fetchone()
    if row is None or row[0] is None:
        return {"error": "there is no such decision"}, 404
    return {"reward": row[0]}, 200 if row[0] == given else 409
