"""`examples/service.py`, run as a program and called over loopback."""

import contextlib
import http.client
import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from paths import EXAMPLES

from perceptron import Perceptron, load

SPAM = {"via": "sms", "sender_age": None, "free": 1, "cash": 2}
HAM = {"via": "mail", "sender_age": 412.5, "lunch": 1, "caf\u00e9": 1}


class Client:
    def __init__(self, process):
        self.process = process
        self.host, port = process.stdout.readline().split()[-1].split(":")
        self.port = int(port)

    def send(self, path, body, **headers):
        headers = {"Content-Type": "application/json", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        with contextlib.closing(connection):
            connection.request("POST", path, body, headers)
            response = connection.getresponse()
            return response.status, json.load(response)

    def post(self, path, **request):
        status, answer = self.send(path, json.dumps(request))
        assert status == 200, answer
        return answer


@contextlib.contextmanager
def running(checkpoint):
    """Start the service on a free port. At the end it is killed, with no time to save."""
    command = [
        sys.executable,
        EXAMPLES / "service.py",
        checkpoint,
        "--port",
        "0",
        "--engine",
        "numpy",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield Client(process)
        finally:
            process.kill()


@pytest.mark.slow
def test_several_clients_teach_it_and_it_resumes_after_a_crash(tmp_path):
    checkpoint = tmp_path / "model.json"

    def talk(name):
        for n in range(10):
            event, label = (SPAM, "spam") if n % 2 else (HAM, "ham")
            client.post("/predict", event=event)
            client.post("/feedback", event={**event, f"{name}{n}": 1}, label=label)
            if n % 4 == 0:
                client.post("/checkpoint")

    with running(checkpoint) as client, ThreadPoolExecutor(4) as pool:
        assert client.host == "127.0.0.1"
        assert client.post("/predict", event=SPAM) == {"label": None, "probabilities": {}}
        list(pool.map(talk, "abcd"))
        client.post("/checkpoint")
        answers = [client.post("/predict", event=event) for event in (SPAM, HAM)]
    assert [answer["label"] for answer in answers] == ["spam", "ham"]
    saved = load(checkpoint)
    assert set(saved.feature_names_in_) >= {f"{name}{n}" for name in "abcd" for n in range(10)}

    with running(checkpoint) as client:
        assert [client.post("/predict", event=event) for event in (SPAM, HAM)] == answers
        client.post("/feedback", event=SPAM, label="ham")
        wanted = saved.learn_one(SPAM, "ham").predict_proba_one(SPAM)
        assert client.post("/predict", event=SPAM)["probabilities"] == pytest.approx(wanted)


@pytest.mark.skipif(sys.platform == "win32", reason="there, a process is ended without notice")
def test_it_saves_when_it_is_stopped(tmp_path):
    with running(tmp_path / "model.json") as client:
        client.post("/feedback", event={"free": 1}, label="spam")
        client.process.terminate()
        assert client.process.wait(60) == 0
    assert load(tmp_path / "model.json").feature_names_in_.tolist() == ["free"]


@pytest.mark.skipif(sys.platform == "win32", reason="there, a process is ended without notice")
def test_a_second_stop_signal_and_an_idle_connection_lose_nothing(tmp_path):
    with running(tmp_path / "model.json") as client:
        with socket.create_connection(("127.0.0.1", client.port)):
            client.post("/feedback", event={"free": 1}, label="spam")
            client.process.terminate()
            deadline = time.monotonic() + 60
            while not (tmp_path / "model.json").exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            client.process.terminate()
        assert client.process.wait(60) == 0
    assert load(tmp_path / "model.json").feature_names_in_.tolist() == ["free"]


def test_it_refuses_to_start_without_a_folder_for_its_checkpoint(tmp_path):
    command = [sys.executable, EXAMPLES / "service.py", tmp_path / "missing" / "model.json"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (result.returncode, "missing" in result.stderr, result.stdout) == (1, True, "")


@pytest.mark.slow
def test_it_prunes_at_its_stated_size(tmp_path):
    with running(tmp_path / "model.json") as client:
        for n in range(11):
            text = " ".join(f"{10_000 * n + i:x}" for i in range(10_000))
            client.post("/feedback", event={"text": text}, label="spam")
        client.post("/checkpoint")
    assert load(tmp_path / "model.json").n_features_in_ == 50_000


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A service that has had two events, and whose checkpoint's folder has since been removed."""
    folder = tmp_path_factory.mktemp("service")
    with running(folder / "model.json") as client:
        folder.rmdir()
        client.post("/feedback", event=SPAM, label="spam")
        client.post("/feedback", event=HAM, label="ham")
        yield client


@pytest.mark.parametrize(
    ("event", "label"),
    [
        ({"free": 1, "sum": "1,234"}, "spam"),
        ({"free": [1.5, 2]}, "spam"),
        ({"items": [{"free": 1}]}, "spam"),
        ({"free": float("inf")}, "spam"),
        ({"free": 10**400}, "spam"),
        (SPAM, "junk"),
        (SPAM, None),
        (SPAM, ["ham", "spam"]),
        (SPAM, {"is": "spam"}),
    ],
)
def test_a_bad_event_gets_the_librarys_message_and_changes_nothing(taught, event, label):
    model = Perceptron(activation="sigmoid", open_vocabulary=True)
    model.partial_fit([SPAM, HAM], ["spam", "ham"])
    with pytest.raises(ValueError, match=r"\w") as refusal:
        model.learn_one(event, label)
    before = taught.post("/predict", event=SPAM)
    body = json.dumps({"event": event, "label": label})
    assert taught.send("/feedback", body) == (400, {"error": str(refusal.value)})
    assert taught.post("/predict", event=SPAM) == before


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "message"),
    [
        ("/predict", '{"event": {"free": [1.5]}}', {}, 400, "column 'free'"),
        ("/predict", '{"event": ', {}, 400, "not JSON"),
        ("/predict", b'{"event": {"caf\xe9": 1}}', {}, 400, "not JSON"),
        ("/predict", "[]", {}, 400, "JSON object"),
        ("/feedback", '{"event": [1, 2], "label": "ham"}', {}, 400, 'needs an "event"'),
        ("/feedback", "{}", {"Content-Type": "text/plain"}, 415, "application/json"),
        ("/feedback", None, {"Content-Length": "65537"}, 413, "at most 65536 bytes"),
        ("/feedback", None, {"Content-Length": "-1"}, 411, "Content-Length"),
        ("/learn", "{}", {}, 404, "/feedback"),
        ("/checkpoint", "{}", {}, 500, "Not saved"),
    ],
)
def test_other_requests_that_are_refused(taught, path, body, headers, status, message):
    got, answer = taught.send(path, body, **headers)
    assert got == status
    assert message in answer["error"]


def test_a_body_of_just_the_stated_size_is_taken(taught):
    status, answer = taught.send("/predict", json.dumps({"event": SPAM}).ljust(64 * 1024))
    assert (status, answer["label"]) == (200, "spam")
