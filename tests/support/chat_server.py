"""A made-up language model on loopback, after OpenAI's description of chat completions."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

KEY = "made-up-judge-key"


def error(status, message, param=None):
    return status, {"error": {"message": message, "type": "error", "param": param, "code": None}}


class ChatServer(HTTPServer):
    """`reply` turns a request into the model's words. A token is a byte, the dearest case."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.tokens = [], [0, 0]
        # What becomes of the next requests: an error, or "lost" for a reply that is charged for.
        self.faults, self.unsupported = [], {}
        self.reply = first_options
        # Output tokens of each reply that only its total counts, as some servers count reasoning.
        self.reasoning = 0

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def answer(self, path, headers, body):
        if path != "/v1/chat/completions":
            return error(404, "Unknown address.")
        if (given := headers.get("Authorization")) != f"Bearer {KEY}":
            return error(401, f"Incorrect API key provided: {given}")
        for name, message in self.unsupported.items():
            if name in body:
                return error(400, message, name)
        if (fault := self.faults.pop(0) if self.faults else None) not in (None, "lost"):
            return fault
        self.requests.append(body)
        words = self.reply(body).encode()
        sent = words[: body.get("max_completion_tokens") or body.get("max_tokens")]
        used = [sum(len(each["content"].encode()) + 4 for each in body["messages"]), len(sent)]
        used[1] += self.reasoning
        self.tokens = [before + more for before, more in zip(self.tokens, used, strict=True)]
        message = {"role": "assistant", "content": sent.decode(), "refusal": None}
        ending = "stop" if sent == words else "length"
        completion = {
            "id": f"chatcmpl-{len(self.requests)}",
            "object": "chat.completion",
            "created": 0,
            "model": f"{body['model']}-2026",
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {
                "prompt_tokens": used[0],
                "completion_tokens": len(sent),
                "total_tokens": sum(used),
            },
        }
        return None if fault else (200, completion)


def first_options(body):
    def first(shape):
        shape = shape.get("anyOf", [shape])[0]
        if shape["type"] == "array":
            return [first(shape["items"])]
        return shape.get("enum", [1 if shape["type"] == "number" else "Fine."])[0]

    schema = body["response_format"]["json_schema"]["schema"]
    # Strict schemas must require every property, and allow no others.
    assert schema["required"] == list(schema["properties"]) and not schema["additionalProperties"]
    return json.dumps({key: first(shape) for key, shape in schema["properties"].items()})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if answer := self.server.answer(self.path, self.headers, body):
            content = json.dumps(answer[1]).encode()
            self.send_response(answer[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass
