"""Finding words in a post, whatever their case, width or Chinese script."""
