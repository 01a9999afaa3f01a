"""Files of every format, as a stream of entries."""
