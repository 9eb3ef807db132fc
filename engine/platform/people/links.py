"""The address at which a one-time secret signs a browser in."""

SIGN_IN_PATH = "/sign-in"


def sign_in_link(url: str, secret: str) -> str:
    return f"{url}{SIGN_IN_PATH}?token={secret}"
