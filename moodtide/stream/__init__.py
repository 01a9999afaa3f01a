"""Sources of posts, and the pipeline that takes them to the store."""
