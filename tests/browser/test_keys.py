"""Presses that race the page: none is lost, and none acts late."""

import pytest
from playwright.sync_api import expect

from db.words import Decision
from engine.analysis.review.decisions import decisions
from tests.browser.presses import at_rest
from tests.films import fair, ward
from tests.support import train_here

# From within the page, keys follow a change of it sooner than any hand or test could.
HAND = """() => {
  window.type = (...keys) => keys.forEach((key) => ["keydown", "keyup"].forEach((type) =>
    document.body.dispatchEvent(new KeyboardEvent(type, {key, bubbles: true, cancelable: true}))));
  window.picture = () => document.querySelector(".wl-picture")?.src;
  window.until = (condition) => new Promise((done, fail) => {
    const watch = new MutationObserver(() => condition() && (watch.disconnect(), done()));
    watch.observe(document.body, { subtree: true, childList: true });
    setTimeout(() => fail(new Error(`Never: ${condition}`)), 60_000);
  });
}"""
EACH_AS_ITS_PICTURE_COMES = """async (presses) => {
  for (const keys of presses) {
    const seen = picture();
    type(...keys);
    await until(() => picture() && picture() !== seen);
  }
}"""
A_KEY_TOO_MANY_AND_THEN_ESCAPE = """async () => {
  type("3");
  await until(() => document.body.textContent.includes("Keep it"));
  type("3", "Escape");
}"""
TWO_KEYS_BEFORE_THEIR_BUTTONS = """async () => {
  const seen = picture();
  document.body.dataset.stale = "true";
  type("3", "5");
  delete document.body.dataset.stale;
  await until(() => picture() && picture() !== seen);
}"""
A_KEY_THAT_IS_DROPPED = """async () => {
  const seen = picture();
  addEventListener("click", (click) => click.stopPropagation(), { capture: true, once: true });
  type("4");
  await until(() => picture() && picture() !== seen);
}"""
# The first thing that the server sends shows that it has begun to answer the key.
A_KEY_AND_THEN_ANOTHER_RERUN = """async () => {
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (bytes) {
    WebSocket.prototype.send = send;
    send.call(this, bytes);
    let messages = 0;
    this.addEventListener("message", () => {
      if (++messages === 4) dispatchEvent(new PopStateEvent("popstate"));
    });
  };
  type("4");
}"""


@pytest.fixture
def films(page, workspace, tmp_path, shrinker):
    dataset = ward(workspace, tmp_path, fair(4, 8))
    train_here(workspace, dataset, positive="covid", settings={"folds": 2})
    page.goto("/review?cell=0-0")
    page.evaluate(HAND)
    return dataset


def made(page, workspace, dataset):
    at_rest(page)
    expect(page.locator(".wl-error")).to_have_count(0)
    return [each.decision for each in reversed(decisions(workspace, dataset.id))]


def test_no_press_is_lost_and_none_acts_after_a_later_one(films, page, workspace):
    stands, wrong, excluded = Decision.LABEL_STANDS, Decision.RELABELLED, Decision.EXCLUDED
    page.evaluate(A_KEY_TOO_MANY_AND_THEN_ESCAPE)
    assert made(page, workspace, films) == []
    expect(page.get_by_text("Why is it to be excluded?")).to_have_count(0)

    page.evaluate(EACH_AS_ITS_PICTURE_COMES, ["4", "1", "35", "4", "335", "1"])
    quickly = [stands, wrong, excluded, stands, excluded, wrong]
    assert made(page, workspace, films) == quickly

    page.evaluate(A_KEY_AND_THEN_ANOTHER_RERUN)
    assert made(page, workspace, films) == [*quickly, stands]

    page.evaluate(TWO_KEYS_BEFORE_THEIR_BUTTONS)
    assert made(page, workspace, films) == [*quickly, stands, excluded]

    page.evaluate(A_KEY_THAT_IS_DROPPED)
    assert made(page, workspace, films) == [*quickly, stands, excluded, stands]
