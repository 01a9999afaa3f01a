"""The engine that calls Triton over gRPC."""

import threading
from collections.abc import Sequence

import numpy as np
import tenacity
import tritonclient.grpc as triton

from moodtide.inference.bundle import Bundle
from moodtide.inference.prepare import Prepared, Preparer
from moodtide.inference.triton import wire
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.errors import BundleError, EngineError, Outage
from moodtide.schemas.post import Post

IN_FLIGHT = 4
ATTEMPTS = 3
DEADLINE_SECONDS = 30.0
_SECONDS_PER_PASS = 0.25  # added for each window and image, so that a long post has time
_CHANNEL = [
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),  # it would grow to two minutes
    ("grpc.enable_http_proxy", 0),  # $http_proxy is not meant for posts
    ("grpc.lb_policy_name", "round_robin"),  # over every address that the name has
]


class TritonEngine:
    posts_per_call = wire.MAX_BATCH

    def __init__(self, bundle: Bundle, address: str) -> None:
        self._address, self._fingerprint = address, bundle.fingerprint
        self._client = triton.InferenceServerClient(address, channel_args=_CHANNEL)
        self._slots = threading.BoundedSemaphore(IN_FLIGHT)
        self.model_version = ""  # the server's, as of its last answer
        # A server can report ready and yet fail every request, so only an inference tells.
        self.score([Preparer(bundle)(Post(text="Ready?"))])

    def score(self, posts: Sequence[Prepared]) -> list[Analysis]:
        if not posts:
            return []
        packed = np.array([[wire.pack(post, self._fingerprint)] for post in posts], object)
        passes = sum(len(post.windows) + len(post.images) for post in posts)
        request = triton.InferInput("prepared", packed.shape, "BYTES").set_data_from_numpy(packed)
        try:
            with self._slots:
                answer = self._call(request, DEADLINE_SECONDS + _SECONDS_PER_PASS * passes)
        except triton.InferenceServerException as error:
            where, why = f"Triton at {self._address}", error.message()
            if wire.MISMATCH in why:
                raise BundleError(
                    f"{where} serves a bundle with another normaliser or tokenizer. "
                    "Give both the same Moodtide release and the same --models."
                ) from None
            if error.status() == "StatusCode.DEADLINE_EXCEEDED":  # it is busy, through no post
                raise Outage(f"{where} did not answer in time.") from None
            raise EngineError(f"{where} failed: {why}") from None
        results = list(map(Analysis.model_validate_json, answer.as_numpy("analysis")[:, 0]))
        self.model_version = results[-1].model_version
        return results

    @tenacity.retry(
        retry=tenacity.retry_if_exception(
            lambda error: (
                isinstance(error, triton.InferenceServerException)
                and error.status() == "StatusCode.UNAVAILABLE"
            )
        ),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(0.25),
        reraise=True,
    )
    def _call(self, request: triton.InferInput, seconds: float) -> triton.InferResult:
        wanted = [triton.InferRequestedOutput("analysis")]
        return self._client.infer(wire.NETWORKS, [request], outputs=wanted, client_timeout=seconds)
