"""Takes the metadata out of a JPEG file without touching its pixels (ITU-T T.81, annex B)."""

import re

# 0xFF 0x00 is data, and a restart marker (0xD0 to 0xD7) has no segment.
MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
START, END, SCAN, JFIF, ADOBE, COMMENT = 0xD8, 0xD9, 0xDA, 0xE0, 0xEE, 0xFE
BARE_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"


def without_metadata(data: bytes) -> bytes:
    """Keep only the segments that decoding needs, up to the first image's end.

    Phones append depth maps and videos there, each with EXIF of its own.
    """
    kept = [bytes([0xFF, START])]
    position = 2
    while (found := MARKER.search(data, position)) and (code := found[0][1]) != END:
        start = found.start()
        position = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if code == SCAN:
            following = MARKER.search(data, position)
            position = following.start() if following else len(data)
        segment = data[start:position]
        # These two say how to read the colours. What else they may carry is left behind.
        if code == JFIF and segment[4:9] == b"JFIF\x00":
            kept.append(BARE_JFIF)
        elif code == ADOBE and segment[4:9] == b"Adobe" and len(segment) >= 16:
            kept.append(b"\xff\xee\x00\x0e" + segment[4:16])
        elif not (0xE0 <= code <= 0xEF or code == COMMENT):
            kept.append(segment)
    return b"".join([*kept, bytes([0xFF, END])])
