#!/usr/bin/env python3
"""Scripted stand-in for the Messages API, plus a recorder of team files.

Usage: mock.py SCRATCH PORT

An agent is recognised by the first [[agent:NAME]] marker in its user turns.
Each request from it takes the next line of SCRATCH/script/NAME.jsonl:
    {"tool": "Bash", "input": {...}}, {"text": "..."} or {"error": 400}   (+ optional "sleep": seconds)
A reply may have "usage": {...}, which replaces those counts, and an error "headers": {...}.
{"multi": [step, ...]} puts several tool calls in one reply.
{"stall": true} keeps the agent thinking, in mid-turn, until another step is queued.
A step with "when": TEXT waits its turn until TEXT has reached the agent.
When the script has run out, the reply is "ok", which ends the agent's turn.
"""
import collections
import http.server
import json
import pathlib
import re
import sys
import threading
import time
import uuid

SCRATCH, PORT = pathlib.Path(sys.argv[1]), int(sys.argv[2])
taken, mutex = collections.Counter(), threading.Lock()

# Placeholders in a step, each filled with the last match in the request body.
PLACEHOLDERS = {
    "$PLAN_FILE": r'(/[^\s"\\`]*/plans/[^\s"\\`]*\.md)',
    "$SHUTDOWN_ID": r'requestId\\":\s*\\"(shutdown-[^"\\]+)',
}


def log(name, **record):
    with mutex, open(SCRATCH / name, "a") as f:
        f.write(json.dumps({"t": round(time.time(), 3), **record}) + "\n")


def agent_of(body):
    if body.get("tools"):  # title and summary requests carry no tools
        for message in body["messages"]:
            found = re.search(r"\[\[agent:([\w-]+)\]\]", json.dumps(message["content"]))
            if message["role"] == "user" and found:
                return found[1]
    return "side"


OK = {"text": "ok"}


def next_step(agent, raw, otherwise=OK):
    path = SCRATCH / "script" / f"{agent}.jsonl"
    with mutex:
        lines = path.read_text().splitlines() if path.exists() else []
        if taken[agent] >= len(lines):
            return otherwise
        line = lines[taken[agent]]
        if json.loads(line).get("when", "") not in raw:
            return {"text": "ok"}
        taken[agent] += 1
    for name, pattern in PLACEHOLDERS.items():
        line = line.replace(name, (re.findall(pattern, raw) or [name])[-1])
    return json.loads(line.replace("$PROJECT", str(SCRATCH / "home/project")))


def events(step, model):
    if "multi" in step:
        parts = [list(events(x, model)) for x in step["multi"]]
        yield parts[0][0]
        for i, part in enumerate(parts):
            for e in part[1:4]:
                yield {**e, "index": i}
        yield from parts[0][4:]
        return
    if "tool" in step:
        block = {"type": "tool_use", "id": "toolu_" + uuid.uuid4().hex[:20], "name": step["tool"], "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}, "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta, stop = {"type": "text_delta", "text": step["text"]}, "end_turn"
    usage = {"input_tokens": 100, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300, "output_tokens": 1}
    usage.update(step.get("usage", {}))
    yield {"type": "message_start", "message": {
        "id": "msg_" + uuid.uuid4().hex[:20], "type": "message", "role": "assistant", "model": model,
        "content": [], "stop_reason": None, "stop_sequence": None, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, "usage": {"output_tokens": 42}}
    yield {"type": "message_stop"}


class Api(http.server.BaseHTTPRequestHandler):
    def reply(self, kind, text, status=200, headers=()):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        if self.path.split("?")[0] != "/v1/messages":
            return self.reply("application/json", '{"input_tokens": 100}')
        body = json.loads(raw)
        agent = agent_of(body)
        step = next_step(agent, raw)
        log("requests.jsonl", agent=agent, reply=step, body=body)
        while step.get("stall"):
            time.sleep(0.05)
            step = next_step(agent, raw, step)
        time.sleep(step.get("sleep", 0))
        if "error" in step:
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": "scripted failure"}}
            return self.reply("application/json", json.dumps(error), step["error"], step.get("headers", {}).items())
        self.reply("text/event-stream", "".join(
            f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(step, body["model"])))

    def log_message(self, *args):
        pass


def record_files():
    """Log every state of teams/ and tasks/ that a 20 ms poll catches (text null = deleted)."""
    root, known = SCRATCH / "home/.claude", {}
    while True:
        now = {}
        try:
            for path in [*root.glob("teams/**/*"), *root.glob("tasks/**/*")]:
                now[str(path.relative_to(root))] = "<dir>" if path.is_dir() else path.read_text(errors="replace")
        except OSError:
            continue  # something vanished mid-scan
        for name in sorted(known.keys() | now.keys()):
            if known.get(name) != now.get(name):
                log("files.jsonl", path=name, text=now.get(name))
        known = now
        time.sleep(0.02)


threading.Thread(target=record_files, daemon=True).start()
http.server.ThreadingHTTPServer(("127.0.0.1", PORT), Api).serve_forever()
