"""The one palette. Colour never carries meaning alone: a name or a sign always goes with it."""

PRIMARY = "#0b6a7c"
INK = "#16262e"
MUTED = "#566871"
LINE = "#d5dee2"
PANEL = "#f3f7f8"
RIGHT = "#0072b2"
WRONG = "#c85200"

# Okabe and Ito's colours, then Paul Tol's muted ones. Both sets are safe for colour blindness.
CLASSES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#999933", "#882255", "#44aa99", "#aa4499", "#117733", "#ddcc77", "#cc6677"),
)


def class_colour(place: int | None) -> str:
    return "#9aa7ad" if place is None else CLASSES[place % len(CLASSES)]


def css_variables() -> str:
    colours = {
        "primary": PRIMARY,
        "ink": INK,
        "muted": MUTED,
        "line": LINE,
        "panel": PANEL,
        "right": RIGHT,
        "wrong": WRONG,
    }
    return f":root {{{''.join(f'--{name}: {colour};' for name, colour in colours.items())}}}"
