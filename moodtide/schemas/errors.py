"""Failures whose message is written for the user."""


class MoodtideError(Exception):
    """The job cannot go on. The command line prints the message without a traceback."""


class BundleError(MoodtideError):
    pass


class SourceError(MoodtideError):
    pass


class StoreError(MoodtideError):
    pass
