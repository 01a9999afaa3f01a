"""Sends alerts to webhooks and chats, through Apprise."""

import hashlib
import logging
import re
from collections.abc import Sequence

from apprise import Apprise, NotifyFormat, NotifyType

from moodtide.schemas.errors import MoodtideError
from moodtide.store import Store, alerts
from moodtide.store.alerts import Alert
from moodtide.store.database import transaction

log = logging.getLogger(__name__)
logging.getLogger("apprise").setLevel(logging.CRITICAL)  # it logs addresses, which are secrets
STALE_SECONDS = 3600  # an alert that could not be sent for this long is given up
# Chats would take these as a call to everyone, a link or markup. Their wide forms are only text.
_LOOKALIKES = str.maketrans("@<>[]`*_~&", "＠＜＞［］｀＊＿～＆")
_ADDRESS = re.compile(r"(?<=[A-Za-z0-9])(?:\.(?=[A-Za-z]{2})|:(?=//))")


class Notifier:
    def __init__(self, addresses: Sequence[str]) -> None:
        self._services: dict[str, Apprise] = {}
        for number, address in enumerate(addresses, 1):
            service = Apprise()
            # A chat's own webhook address is known by its host. Any other is sent JSON.
            if not (service.add(address) or service.add(_as_webhook(address))):
                raise MoodtideError(
                    f"--notify address {number} is not one that Apprise knows. "
                    "Give a webhook's https:// address, or one such as slack://… or mailto://…"
                )
            self._services[hashlib.sha256(address.encode()).hexdigest()[:24]] = service

    def send(self, store: Store, now: int) -> None:
        for number, (destination, service) in enumerate(self._services.items(), 1):
            with transaction(store.engine) as connection:
                waiting = alerts.unsent(connection, destination, now - STALE_SECONDS)
            for alert in waiting:
                if not alerts.claim(store.engine, alert.key, destination, now):
                    continue
                title, kind = _inert(alert.summary), NotifyType.WARNING
                if not service.notify(_body(alert), title, kind, NotifyFormat.TEXT):
                    log.warning("--notify address %d did not take an alert; it is kept", number)
                    break
                alerts.mark_sent(store.engine, alert.key, destination)


def _as_webhook(address: str) -> str:
    """Apprise passes on a query's fields only if a minus marks them."""
    return re.sub("[?&]", r"\g<0>-", re.sub("^http", "json", address))


def _body(alert: Alert) -> str:
    lines = [f"Aspects: {', '.join(alert.aspects) or 'none found'}"]
    lines += (f"“{sample.text}”" for sample in alert.samples)
    return "\n".join(map(_inert, lines))


def _inert(text: str) -> str:
    plain = " ".join(text.split()).translate(_LOOKALIKES)
    return _ADDRESS.sub(lambda mark: "․" if mark[0] == "." else "：", plain)
