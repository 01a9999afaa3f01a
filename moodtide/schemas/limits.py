"""How much one record may hold. docs/input.md states these for users."""

RECORD_BYTES = 64 * 2**20
TEXT_CHARACTERS = 100_000
ID_CHARACTERS = 512
PLATFORM_CHARACTERS = 64
TARGETS = 1_000
TARGET_CHARACTERS = 200
IMAGES = 20
IMAGE_BYTES = 40 * 2**20
IMAGE_PIXELS = 50_000_000  # as decoded; a JPEG is decoded at up to an eighth of its width
IMAGE_SECONDS = 5.0  # for a linked one to arrive
LISTS_IN_LISTS = 3  # of posts, in one record
CUSTOM_EMOJI = 200
ALIASES = 100
URL_CHARACTERS = 8_192
QUERY_CHARACTERS = 10_000
TOPIC_NAME_CHARACTERS = 100
REQUEST_POSTS = 10_000
MESSAGE_BYTES = 8 * 2**20  # in the Kafka topics that Moodtide creates


def too_long() -> str:
    return f"the record is longer than {RECORD_BYTES >> 20} MB"
