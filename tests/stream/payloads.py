"""Model-written payloads in each platform's shape."""

import json
from datetime import UTC, datetime

DID = "did:plc:abc"
SEEN = 1_798_884_000  # 2027-01-02T10:00:00Z


def jetstream(number, operation="create", text="Nice", v2=False, at=SEEN, did=DID, **record):
    commit = {
        "rev": "3k",
        "operation": operation,
        "collection": "app.bsky.feed.post",
        "rkey": f"r{number}",
    }
    if operation != "delete":
        commit["record"] = {"text": text, "createdAt": _iso(at), **record}
    if v2:
        kind = "network.bsky.jetstream.subscribeEvents#commit"
        payload = {"$type": kind, "did": did, "seq": number, "time": _iso(at), **commit}
        return {"$type": "message", "payload": payload}
    return {"did": did, "time_us": at * 10**6 + number, "kind": "commit", "commit": commit}


def account(active, at=SEEN):
    return {"did": DID, "time_us": at * 10**6, "kind": "account", "account": {"active": active}}


def status(id_, content="<p>Nice</p>", **more):
    return {
        "id": str(id_),
        "created_at": _iso(SEEN),
        "url": f"https://m.example/@ann/{id_}",
        "account": {"acct": "ann@m.example"},
        "content": content,
        **more,
    }


def streamed(event, payload):
    text = payload if isinstance(payload, str) else json.dumps(payload)
    return {"stream": ["public"], "event": event, "payload": text}


def _iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
