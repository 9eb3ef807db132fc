"""QR codes, for a phone's camera."""

import segno


def qr_svg(text: str) -> str:
    """Draw a QR code as an `<svg>` element, black on white, which fills the width it is given."""
    return segno.make_qr(text, error="m").svg_inline(light="white", omitsize=True, title="QR code")


def qr_image_url(text: str) -> str:
    """Draw a QR code as the `data:` address of an image."""
    return segno.make_qr(text, error="m").svg_data_uri(light="white", scale=8)


def print_qr(text: str) -> None:
    """Draw a QR code in the terminal."""
    segno.make_qr(text, error="m").terminal(compact=True, border=2)
