import io

from moodtide.stream.readers.files import HEAD_BYTES, read_file


def read(data, name="standard input", **options):
    """The events of a file with these bytes."""
    stream = io.BufferedReader(io.BytesIO(data), HEAD_BYTES)
    return [entry.event for entry in read_file(stream, name, **options)]
