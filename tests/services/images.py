"""A local host of images, good and bad."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Host(ThreadingHTTPServer):
    request_queue_size = 512


@contextmanager
def image_host(files):
    """Beside `files`, by path: /hang, /drip, /endless, /loop, and /to/PATH, which redirects."""
    closing = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            server.asked.append(path)
            server.on_request()
            if path == "/hang":
                return closing.wait()
            moved = path if path == "/loop" else path.startswith("/to/") and path[3:]
            self.send_response(
                302 if moved else 200 if path in (*files, "/drip", "/endless") else 404
            )
            self.send_header("Location", moved or "")
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(files.get(path, b""))
                while path in ("/drip", "/endless") and not closing.wait(0.1 * (path == "/drip")):
                    self.wfile.write(bytes(1 if path == "/drip" else 2**20))

        def log_message(self, *_):
            pass

    with _Host(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.on_request = lambda: None
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        closing.set()
        server.shutdown()
