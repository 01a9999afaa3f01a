"""Logs on standard error, for the commands that run as services."""

import logging


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.ERROR)
    logging.getLogger("moodtide").setLevel(logging.INFO)
    logging.getLogger("moodtide.stream.kafka.faust_app").setLevel(logging.ERROR)  # Faust's chatter
    # These log each attempt to reconnect. What they give up on is reported by its caller.
    for client in "kafka", "aiokafka":
        logging.getLogger(client).setLevel(logging.CRITICAL)
