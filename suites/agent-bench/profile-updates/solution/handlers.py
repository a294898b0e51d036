import json
from copy import deepcopy

from schema import DEFAULTS, clean


def patch_profile(store, user_id, body):
    if user_id not in store:
        return 404, {"error": "no such user"}
    try:
        payload = json.loads(body)
        if not isinstance(payload, dict):
            raise ValueError("expected an object")
        changes = clean(payload)
    except ValueError as error:
        return 400, {"error": str(error)}
    for name, value in changes.items():
        store[user_id][name] = deepcopy(DEFAULTS[name]) if value is None else value
    return 200, store[user_id]
