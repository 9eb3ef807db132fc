"""A phone, and the hand that holds it."""

LONGER_THAN_A_DOUBLE_TAP_MS = 550  # Chromium itself counts taps, by the real clock
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
# Both halves are sent from within the page, so a busy machine cannot draw them apart.
TWO_TAPS = """(control) => {
  const { x, y, width, height } = control.getBoundingClientRect();
  const at = { clientX: x + width / 2, clientY: y + height / 2, bubbles: true, cancelable: true };
  for (const detail of [1, 2]) {
    const target = document.elementFromPoint(at.clientX, at.clientY);
    const touch = { ...at, isPrimary: true, pointerType: "touch" };
    target.dispatchEvent(new PointerEvent("pointerdown", touch));
    target.dispatchEvent(new MouseEvent("click", { ...at, detail }));
  }
}"""


def card(page, text):
    """The first card of the list whose own title has this text."""
    return page.locator(".list > .card", has=page.locator(f'> .about h3:has-text("{text}")')).first


def tap(within, name):
    """Tap a button, slowly enough that the next tap is no double one."""
    button = within.get_by_role("button", name=name, exact=True)
    button.tap()
    button.page.wait_for_timeout(LONGER_THAN_A_DOUBLE_TAP_MS)


def double_tap(page, control):
    """The second half lands on whatever is in that place by then."""
    control.tap(trial=True)
    control.evaluate(TWO_TAPS)
    page.wait_for_timeout(LONGER_THAN_A_DOUBLE_TAP_MS)


def photograph(page, name, file):
    with page.expect_file_chooser() as chooser:
        tap(page, name)
    chooser.value.set_files(file)
