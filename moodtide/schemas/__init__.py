"""The shapes that every other part shares: posts, results, tables."""
