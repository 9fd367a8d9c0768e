"""A bad network between the client and a real site."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx

PASS, DROP_ANSWER = "pass", "drop the answer"


class Relay(HTTPServer):
    """Each request meets the next of `faults`: PASS, DROP_ANSWER, or a status, body and headers to answer."""

    def __init__(self, site_url):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.site = httpx.Client(base_url=site_url, trust_env=False, verify=False, timeout=60)
        self.faults, self.requests, self.dropped = [], [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.site.close()


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        relay = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        relay.requests.append(self)
        fault = relay.faults.pop(0) if relay.faults else PASS
        if fault not in (PASS, DROP_ANSWER):
            return self.answer(*fault)
        headers = {
            name: value for name, value in self.headers.items() if name not in ("Host", "Accept-Encoding")
        }
        answer = relay.site.request(self.command, self.path, content=body, headers=headers)
        if fault == DROP_ANSWER:
            return relay.dropped.append(answer)
        return self.answer(answer.status_code, answer.content)

    do_GET = do_POST = do_PATCH = do_DELETE = relay

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for header in [("Content-Length", len(body)), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
