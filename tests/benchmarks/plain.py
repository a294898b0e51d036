"""A mock model server, and plain scripts that do a run's work: `plain.py WHAT ARGUMENT...`"""

import asyncio
import csv
import json
import sys
from pathlib import Path

MESSAGE = {"role": "assistant", "content": "yes"}
REPLY = {
    "id": "chat",
    "object": "chat.completion",
    "created": 0,
    "model": "small",
    "choices": [{"index": 0, "message": MESSAGE, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11},
}


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


async def serve(seconds, most="inf"):
    """Prints its address, and answers each request after so many seconds.

    It refuses a call while `most` are under way, and tells how often it has at /v1/refusals.
    """
    from aiohttp import web

    counts = {"under way": 0, "refusals": 0}

    async def complete(request):
        await request.read()
        if counts["under way"] >= float(most):
            counts["refusals"] += 1
            error = {"error": {"message": "Rate limit reached", "code": "rate_limit_exceeded"}}
            return web.json_response(error, status=429, headers={"Retry-After": "1"})
        counts["under way"] += 1
        await asyncio.sleep(float(seconds))
        counts["under way"] -= 1
        return web.json_response(REPLY)

    async def refusals(_):
        return web.json_response(counts["refusals"])

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    app.router.add_get("/v1/refusals", refusals)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=512).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.Event().wait()


async def ask(url, cases, jobs):
    import aiohttp

    due, right = iter(listed := rows(cases)), []

    async def work(session):
        for row in due:
            request = {"model": "small", "messages": [{"role": "user", "content": row["text"]}]}
            async with session.post(f"{url}/chat/completions", json=request) as response:
                body = json.loads(await response.read())
            right.append(body["choices"][0]["message"]["content"] == row["expected"])

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session) for _ in range(int(jobs))))
    assert sum(right) == len(listed)


def route(folder, cases):
    sys.path.insert(0, folder)
    from router import route

    listed = rows(cases)
    answers = route([row["text"] for row in listed])
    outcomes = [
        {"id": number, "passed": label == row["category"], "confidence": confidence}
        for number, (row, (label, confidence)) in enumerate(zip(listed, answers, strict=True))
    ]
    Path(folder, "outcomes.json").write_text(json.dumps(outcomes))


if __name__ == "__main__":
    if started := globals()[sys.argv[1]](*sys.argv[2:]):
        asyncio.run(started)
