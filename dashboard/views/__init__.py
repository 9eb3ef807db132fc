"""One short file a page. Each has `show(visit)`."""
