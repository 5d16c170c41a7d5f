"""Start llama.cpp's server on the loopback address, and print its replies by id: REQUESTS SLOTS PROGRAM OPTION...

REQUESTS has a list of `/completion` bodies for each paragraph. One slot answers a whole list, and so reads it once.
"""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"


def send(port: int, path: str, body: object = None) -> Any:
    with closing(HTTPConnection(HOST, port, timeout=600)) as connection:
        connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
        return json.load(connection.getresponse())


def wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    while server.poll() is None:
        with suppress(ConnectionError):
            if send(port, "/health").get("status") == "ok":
                return
        time.sleep(0.02)
    raise SystemExit("The server did not start.")


def main(requests: str, slots: str, *command: str) -> None:
    paragraphs = iter(json.loads(Path(requests).read_bytes()))
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]

    def fill(slot: int) -> dict[str, str]:
        return {
            body.pop("id"): send(port, "/completion", {**body, "id_slot": slot})["content"]
            for bodies in paragraphs
            for body in bodies
        }

    options = ["--host", HOST, "--port", str(port), "--offline", "--parallel", slots]
    with subprocess.Popen([*command, *options], stdout=sys.stderr) as server, ThreadPoolExecutor(int(slots)) as pool:
        try:
            wait_for(server, port)
            print(json.dumps({key: text for part in pool.map(fill, range(int(slots))) for key, text in part.items()}))
        finally:
            server.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
