"""The worker, which carries out background jobs."""
