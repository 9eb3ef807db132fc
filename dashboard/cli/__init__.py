"""The `wardlens` command: options and printing, over `engine.api`.

Each command imports the engine when it runs, so help is quick.
"""
