"""A spam filter as a web service: it predicts, takes feedback, and resumes from its checkpoint.

Run it as `python service.py CHECKPOINT [--port PORT] [--engine numpy]`, and post JSON to it:

    /predict     {"event": {"via": "sms", "sender_age": null, "free": 1, "cash": 2}}
    /feedback    {"event": {"via": "sms", "sender_age": null, "free": 1}, "label": "spam"}
    /checkpoint  {}

An event may have numbers, nulls, text, dates, lists and inner objects. A body may have up to
64 KiB. Once the model has over 100,000 features, it keeps the best 50,000. The service also saves
when it is stopped. It has no log-in, so it listens on this machine alone.
"""

import argparse
import contextlib
import importlib.util
import json
import os
import signal
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from perceptron import NotFittedError, Perceptron, load

CLASSES = ["ham", "spam"]
MOST_BYTES = 64 * 1024
MOST_FEATURES = 100_000
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# A named engine is ready from the first event on, where "auto" would pause once to load Numba.
ENGINE = "numba" if importlib.util.find_spec("numba") else "numpy"


class Service(ThreadingHTTPServer):
    """Each request has a thread, and all share one model, which does its own locking."""

    daemon_threads = False  # so that requests under way end before the last save
    request_queue_size = 128

    def __init__(self, checkpoint: Path, port: int, engine: str) -> None:
        self.checkpoint = checkpoint
        if checkpoint.exists():
            self.model = load(checkpoint)
        else:
            self.model = Perceptron(activation="sigmoid", open_vocabulary=True)
        self.model.set_params(engine=engine)
        self.routes = {
            "/predict": self.predict,
            "/feedback": self.learn,
            "/checkpoint": self.save,
        }
        super().__init__(("127.0.0.1", port), Handler)

    def predict(self, request: dict) -> dict:
        probabilities = self.model.predict_proba_one(event_of(request))  # {} before any feedback
        # A second call to the model could come after another thread's feedback, and disagree.
        label = max(probabilities, key=probabilities.get, default=None)
        return {"label": label, "probabilities": probabilities}

    def learn(self, request: dict) -> dict:
        self.model.learn_one(event_of(request), request.get("label"), classes=CLASSES)
        if self.model.n_features_in_ > MOST_FEATURES:
            self.model.prune(MOST_FEATURES // 2)
        return {"learnt": True}

    def save(self, request: dict) -> dict:
        self.model.save(self.checkpoint)
        return {"saved": True}


def event_of(request: dict) -> dict:
    event = request.get("event")
    if not isinstance(event, dict):
        raise ValueError('The body needs an "event" that is an object, such as {"free": 1}.')
    return event


class Handler(BaseHTTPRequestHandler):
    server: Service
    timeout = 10  # seconds that a silent client may keep its thread

    def do_POST(self) -> None:
        status, answer = self.answer()
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def answer(self) -> tuple[HTTPStatus, dict]:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return HTTPStatus.LENGTH_REQUIRED, {"error": "Give the body's Content-Length."}
        if int(length) > MOST_BYTES:
            message = f"The body may have at most {MOST_BYTES} bytes."
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, {"error": message}
        body = self.rfile.read(int(length))

        route = self.server.routes.get(self.path)
        if route is None:
            return HTTPStatus.NOT_FOUND, {"error": f"Post to {', '.join(self.server.routes)}."}
        # A browser lets any web page post a form to this machine, but not JSON.
        if self.headers.get_content_type() != "application/json":
            return HTTPStatus.UNSUPPORTED_MEDIA_TYPE, {"error": "Send application/json."}
        try:
            return HTTPStatus.OK, route(read_json(body))
        except ValueError as error:  # it names the cause, and the model is as it was
            return HTTPStatus.BAD_REQUEST, {"error": str(error)}
        except OSError as error:
            return HTTPStatus.INTERNAL_SERVER_ERROR, {"error": f"Not saved: {error.strerror}."}


def read_json(body: bytes) -> dict:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The body is not JSON: {error}") from None
    if not isinstance(request, dict):
        raise ValueError("The body must be a JSON object.")
    return request


def warm_up(engine: str) -> None:
    """Let Numba load and compile now, and not while a request waits."""
    model = Perceptron(activation="sigmoid", open_vocabulary=True, engine=engine)
    model.learn_one({"a": 1, "b": 1}, CLASSES[0], classes=CLASSES)


def stop(number: int, frame: object) -> None:
    """Only leave `serve_forever`, as a handler may not call a model. Later signals must wait."""
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    sys.exit()


def save_any_feedback(service: Service) -> None:
    with contextlib.suppress(NotFittedError):
        service.model.save(service.checkpoint)


def main() -> None:
    parser = argparse.ArgumentParser(description="A spam filter as a web service.")
    parser.add_argument("checkpoint", type=Path, help="the model's file, to resume from and save")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    parser.add_argument("--engine", choices=["numpy", "numba"], default=ENGINE)
    arguments = parser.parse_args()
    folder = arguments.checkpoint.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        sys.exit(f"No checkpoint could be saved: {folder} is missing, or cannot be written to.")

    warm_up(arguments.engine)
    service = Service(arguments.checkpoint, arguments.port, arguments.engine)
    for each in STOP_SIGNALS:
        signal.signal(each, stop)
    try:
        host, port = service.server_address
        print(f"Listening on {host}:{port}", flush=True)
        service.serve_forever()
    finally:
        try:
            save_any_feedback(service)  # at once, as a slow client could outlast our notice
        finally:
            service.server_close()  # which waits for the requests under way
        save_any_feedback(service)


if __name__ == "__main__":
    main()
