"""The slips of a hand, and a second tab."""

BETWEEN_CLICKS_MS = 250
LONGER_THAN_A_DOUBLE_CLICK_MS = 550
# While a section unfolds, its controls stand still and are then carried off.
NOTHING_UNFOLDS = """() => document.getAnimations().every((animation) =>
    animation.playState !== "running" || animation.effect.getTiming().iterations === Infinity)"""


def at_rest(page):
    page.locator("[data-testid=stApp][data-test-script-state=notRunning]").wait_for(
        state="attached"
    )
    while not page.evaluate(NOTHING_UNFOLDS):
        page.wait_for_timeout(50)


def double_click(page, control):
    """The second half lands on whatever is in that place by then."""
    at_rest(page)
    control.click()
    page.wait_for_timeout(BETWEEN_CLICKS_MS)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(LONGER_THAN_A_DOUBLE_CLICK_MS)
    at_rest(page)


def hold(page, key, seconds=1.5):
    at_rest(page)
    for _ in range(int(seconds * 20)):
        page.keyboard.down(key)
        page.wait_for_timeout(50)
    page.keyboard.up(key)
    at_rest(page)


def other_tab(page):
    """At the same address."""
    other = page.context.new_page()
    other.goto(page.url)
    return other
