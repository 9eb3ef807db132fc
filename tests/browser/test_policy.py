from playwright.sync_api import expect

from tests.support import eventually


def test_a_violation_of_the_policy_is_seen_in_every_tab_frame_and_browser(
    page, visitor, chromium, server, violations
):
    viewer = visitor("viewer")
    for each in (page, viewer):
        each.goto("/")
        expect(each.get_by_role("link", name="Gallery")).to_be_visible()
    assert violations == []

    tab, stranger = page.context.new_page(), chromium.new_page()
    tab.goto("/")
    stranger.goto(server.url)
    viewer.evaluate("document.body.append(document.createElement('iframe'))")
    assert viewer.frames[-1] is not viewer.main_frame
    for frame in (tab, stranger, viewer.frames[-1]):
        frame.evaluate("fetch(URL.createObjectURL(new Blob())).catch(() => {})")
    seen = "Content Security Policy: connect-src blocked blob"
    eventually(lambda: page.wait_for_timeout(50) or violations.count(seen) == 3, 10)
    stranger.close()
    violations.clear()
