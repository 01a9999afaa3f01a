"""`moodtide`, with a worker that acknowledges before it commits. The fault run must catch it."""

from moodtide.cli import main
from moodtide.stream.kafka.worker import Worker

handle = Worker._handle


async def acknowledge_first(worker, app, taken):
    await app.acknowledge({each.tp: each.offset + 1 for each in taken})
    await handle(worker, app, taken)


if __name__ == "__main__":
    Worker._handle = acknowledge_first
    main()
