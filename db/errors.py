"""The one exception for things that a user can cause and put right."""


class UserError(Exception):
    """Its message is a plain sentence, fit to show. Any other exception is a bug."""


def describe_fault(error: Exception) -> str:
    """What a user is told of a bug. Its own message may hold their data, so it is left out."""
    return (
        f"Wardlens met a fault of its own ({type(error).__name__}): the details are in the "
        "workspace's logs folder, so please report them."
    )
