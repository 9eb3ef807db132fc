"""What every feature stands on.

`people` has accounts, sessions and the audit log, `jobs` asks for background work and reports on
it, and `logs` writes the workspace's log.
"""
