"""A host's own ASGI app under a real uvicorn, on loopback."""

import contextlib
import socket
import threading

import uvicorn

from tests.service.servers import eventually


@contextlib.contextmanager
def hosting(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
