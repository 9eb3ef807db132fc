"""Carries out background jobs. `supervisor.wait_for` runs one to its end.

`supervisor` starts a `worker`, which hands job rows to DBOS. Its `workflows` run the `tasks` of
each job in a `job_process` of the job's own.
"""
