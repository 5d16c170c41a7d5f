"""An OpenAI-compatible server on loopback."""

import json
import math
import re


def completion(content, finish="stop", model="mock", tokens=10, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    usage = {"prompt_tokens": tokens, "completion_tokens": 2}
    return as_json({"model": model, "system_fingerprint": "fp_1", "choices": [choice], "usage": usage})


def as_json(value, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(value).encode()


def echo(body):
    """What vLLM gives for `echo`. A token is a word, and each of its characters halves its probability."""
    tokens = ["<s>", *re.findall(r"\s*\S+", body["prompt"]), " next"]
    logprobs = {"tokens": tokens, "token_logprobs": [None, *(len(each) * math.log(0.5) for each in tokens[1:])]}
    choice = {"text": body["prompt"] + " next", "logprobs": logprobs, "finish_reason": "length"}
    usage = {"prompt_tokens": len(tokens) - 1, "completion_tokens": 1}
    return as_json({"model": "mock", "choices": [choice], "usage": usage})


def serve_chat(server, reply):
    """Add the routes to the `server` fixture. Set its `reply(body)` and `models`; read its `bodies` and `base`."""

    def answer(request):
        server.bodies.append(body := json.loads(request.body))
        return server.reply(body)

    server.base, server.reply, server.bodies, server.models = f"{server.url}/v1", reply, [], [{"id": "mock"}]
    server.routes["/v1/models"] = lambda _: as_json({"data": server.models})
    server.routes["/v1/chat/completions"] = server.routes["/v1/completions"] = answer
    return server
