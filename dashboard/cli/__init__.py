"""The `wardlens` command. Each command imports the engine when it runs, so help is quick."""
