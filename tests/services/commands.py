"""Moodtide's own services, started as a user starts them."""

import re
import sys
import urllib.error
import urllib.request

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.services.process import MOODTIDE, Missing, Process, eventually, free_port

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Triton(Process):
    def __init__(self, *options):
        if sys.platform != "linux":
            raise Missing("Triton runs only on Linux")
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        super().__init__(*MOODTIDE, "triton", "--device", "cpu", "--triton-port", port, *options)

    def start(self):
        super().start()
        self.wait_for("Triton is ready", 600)  # the first start installs it


class Server(Process):
    """`moodtide serve`, or another command that shows the page."""

    def __init__(self, *arguments, program=MOODTIDE, **variables):
        super().__init__(*program, *arguments, "--port", 0, **variables)
        self.wait_for("until Ctrl-C")
        self.address = re.findall(r"page is at (\S+),", self.log)[0]
        self.http = httpx.Client(base_url=self.address, trust_env=False, timeout=120)

    def kill(self):
        self.http.close()
        super().kill()

    def get(self, path, **query):
        answer = self.http.get(f"/api/{path}", params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()


class Worker(Process):
    def __init__(self, *options, program=MOODTIDE, **variables):
        super().__init__(*program, "worker", "--metrics-port", 0, *options, **variables)

    def get(self, path):
        """The status and the text."""
        self.wait_for("/health are at")
        try:
            answer = _DIRECT.open(re.findall(r"/health are at (\S+)", self.log)[-1] + path)
        except urllib.error.HTTPError as error:
            answer = error
        with answer:
            return answer.status, answer.read().decode()

    def metric(self, name, **labels):
        """The sum of the samples that have those labels."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = (each for family in families for each in family.samples if each.name == name)
        return sum(each.value for each in samples if labels.items() <= each.labels.items())

    def healthy(self):
        eventually(lambda: self.get("/health")[0] == 200)
        return self

    def handled(self, count):
        eventually(lambda: self.metric("moodtide_posts_total") >= count)
