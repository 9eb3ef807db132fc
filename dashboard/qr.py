"""QR codes, for a phone's camera."""

import segno


def qr_svg(text: str) -> str:
    """Draw a QR code as an `<svg>` element, black on white, which fills the width it is given."""
    return segno.make_qr(text, error="m").svg_inline(light="white", omitsize=True, title="QR code")
