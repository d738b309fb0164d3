"""A scripted chat-completions server on loopback."""

import json
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


def completion(content, finish="stop", read=None, **message):
    text = json.dumps(content) if isinstance(content, dict) else content
    choice = {"message": {"content": text, **message}, "finish_reason": finish}
    return {"body": json.dumps({"model": "tiny-2", "choices": [choice], "usage": read and {"prompt_tokens": read}})}


def error(status, message, **fields):
    return {"status": status, "body": json.dumps({"error": {"message": message, **fields}})}


PASS = completion({"explanation": "It names the capital.", "verdict": "pass"})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        keys = {"key": self.headers["Authorization"], "azure_key": self.headers["api-key"]}
        server.calls.append(call := {"at": time.monotonic(), "path": self.path, **keys, **request})
        reply = server.script.pop(0) if server.script else server.usual
        reply = reply(call) if callable(reply) else reply
        body = reply.get("body", "").encode()
        time.sleep(reply.get("delay", 0))
        with suppress(ConnectionError):
            self.send_response(reply.get("status", 200))
            for name, value in {"Content-Length": len(body), **reply.get("headers", {})}.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [body[n : n + 1] for n in range(len(body))] if "drip" in reply else [body]:
                self.wfile.write(piece)
                time.sleep(reply.get("drip", 0))

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    """It gives the replies in `script` in turn and then `usual`, and keeps the requests in `calls`.

    A reply may be a function of the request.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.usual, server.calls = [], PASS, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
