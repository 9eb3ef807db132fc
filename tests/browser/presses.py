"""A hand that waits for the page, its slips, and a second tab. `steady.js` is the page's half."""

from functools import wraps

from playwright.sync_api import Error, Locator, Page

BETWEEN_CLICKS_MS = 250
REPEATS_OF_A_HELD_KEY = 4
ACTIONS = ("check", "click", "fill", "focus", "press", "select_option", "set_input_files", "tap")
NAVIGATIONS = ("go_back", "go_forward", "goto", "reload")
FOLLOW = """(address) => {
  History.prototype.pushState.call(history, {}, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}"""


def at_rest(page):
    """Wait until the page has answered all that was done, and has drawn its answer."""
    while True:
        try:
            return page.evaluate("window.steady?.atRest()")
        except Error as error:
            if "Execution context was destroyed" not in error.message:
                raise


def wait_at_each_step(patch):
    """Make each action of a locator begin and end at rest, and each navigation end so.

    `page.keyboard` and `page.mouse` wait for nothing, so a test that races the page uses those.
    """

    def acting(action):
        @wraps(action)
        def act(locator, *given, **options):
            locator.page.bring_to_front()  # a tab behind another draws one frame a second
            at_rest(locator.page)
            result = action(locator, *given, **options)
            at_rest(locator.page)
            return result

        return act

    def navigating(navigation):
        @wraps(navigation)
        def navigate(page, *given, **options):
            response = navigation(page, *given, **options)
            at_rest(page)
            return response

        return navigate

    for name in ACTIONS:
        patch.setattr(Locator, name, acting(getattr(Locator, name)))
    for name in NAVIGATIONS:
        patch.setattr(Page, name, navigating(getattr(Page, name)))


def follow(page, address):
    """Go to an address as Forward does. It keeps the tab's session, and spares loading the page."""
    if page.url == "about:blank":
        page.goto(address)
    else:
        page.evaluate(FOLLOW, address)
        at_rest(page)


def double_click(page, control):
    """The second half lands on whatever is in that place once the first has had its effect."""
    control.click()
    page.evaluate("(ms) => steady.nextPressAfter(ms)", BETWEEN_CLICKS_MS)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    at_rest(page)


def hold(page, key):
    """It repeats both before and after the page has answered."""
    at_rest(page)
    for _ in range(REPEATS_OF_A_HELD_KEY):
        page.keyboard.down(key)
        page.keyboard.down(key)
        at_rest(page)
        page.wait_for_timeout(50)
    page.keyboard.up(key)
    at_rest(page)


def other_tab(page):
    """At the same address."""
    other = page.context.new_page()
    other.goto(page.url)
    return other
