"""The worker. It takes pickled requests on standard input: (peer, Opening) first, then Ways, until it is killed."""

import os
import pickle
import time
from typing import Any

from bench.peers import PEERS


def serve() -> None:
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for a reply

    def reply(message: Any) -> None:
        pickle.dump(message, replies)
        replies.flush()

    name, opening = pickle.load(requests)
    try:
        peer = PEERS[name](opening)
    except ImportError as error:
        reply(error)
        return
    reply(peer.version)
    while requests.peek(1):
        way = pickle.load(requests)
        try:
            peer.set_mode(way.mode)
            start = time.perf_counter()
            table = peer.run(way.text)
            reply((time.perf_counter() - start, table))
        except Exception as error:
            reply(str(error) or type(error).__name__)


if __name__ == "__main__":
    serve()
