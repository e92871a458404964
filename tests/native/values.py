"""Runs guarded cells on real numpy and pandas. Prints each one's encoded result in hexadecimal, or its error's rule."""

import json
import sys

from cell_requests import create_cell_request

rules, setup, object_names, sources = json.load(sys.stdin)
reply = request("setUp", {"source": setup, "profiles": {"": rules}, "isLearning": False})  # noqa: F821
assert reply["error"] is None, reply["error"]
for source in sources:
    reply = request("run", create_cell_request(source, rules=rules, objectNames=object_names, returnsValue=True))  # noqa: F821
    error = reply["error"]
    print(
        json.dumps({"error": error.get("rule", error["message"])} if error else {"hex": reply["result"]["data"].hex()})
    )
