"""The report that is handed over: one HTML file, which opens offline and prints."""
