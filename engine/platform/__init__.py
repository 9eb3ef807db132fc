"""What every feature stands on.

`people` has accounts, sessions and the audit log, `jobs` asks for background work and reports on
it, `derived` stores what was worked out from the database, and `logs` writes the workspace's log.
"""
