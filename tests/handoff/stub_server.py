import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


def forward(request, server):
    """The real server's answer to a stub's request."""
    headers = {name: request.headers[name] for name in ("Authorization", "Content-Type") if request.headers[name]}
    url = server.url + request.path
    reply = httpx.request(request.command, url, content=request.body, headers=headers, timeout=60, trust_env=False)
    return reply.status_code, {}, reply.content


@contextmanager
def stub_server(answer):
    """A server on loopback. `answer(request)` gives (status, headers, body), or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if reply := answer(self):
                status, headers, body = reply
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
