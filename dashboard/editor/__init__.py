"""The canvas component. Its code is plain ES modules, served by `routes`, with no build step."""
