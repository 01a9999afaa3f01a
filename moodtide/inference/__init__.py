"""From a post to its analysis, on the int8 graphs of a bundle."""
