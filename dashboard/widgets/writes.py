"""The one control through which a page changes anything.

A control's key is made of what the page showed, and of how often the tab has used that control.
Streamlit draws the page afresh before it reports a press. So a press on something that has changed
meanwhile meets no control, and is refused, and a second press on a used key is passed over. What
changes between that drawing and the write is refused by the engine, in the write's transaction.
`writes.js` stops a held key, and the second half of a double click, before they are sent.

Streamlit reports a press to one run of the script only, and forgets it if that run is cut short by
the next, or if the run before it ends late. So the tab keeps each press until its control takes it.
"""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, Literal
from uuid import UUID, uuid4

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer
from streamlit.runtime.scriptrunner import StopException

from dashboard.assets import asset
from dashboard.widgets import text
from dashboard.widgets.visit import Visit
from db.errors import STALE, UserError
from db.words import UserRole
from engine.datasets.curation import undo as undoing
from engine.datasets.curation.history import Done, Seen

Act = Callable[[], object]  # a `Done` or a sentence that it returns is shown to the user
Scope = Literal["app", "fragment"]

PRESS_LASTS_SECONDS = 30  # or one whose page failed could act on a much later visit

_form: ContextVar[str | None] = ContextVar("form", default=None)


@dataclass
class _Outcome:
    place: object
    sentence: str
    tone: text.Tone = "success"
    undo: Act | None = None
    scope: Scope = "app"  # a dialog tells only of what was done in it
    key: UUID = field(default_factory=uuid4)


@dataclass(frozen=True)
class _Press:
    place: object
    at: float = field(default_factory=time.monotonic)


@dataclass
class _Tab:
    """One plain object, because Streamlit may stop a script at any use of its session state."""

    uses: Counter[str] = field(default_factory=Counter)
    presses: dict[str, _Press] = field(default_factory=dict)  # not yet taken, by control
    seen: Seen = field(default_factory=lambda: Seen(0))
    outcome: _Outcome | None = None
    writing: threading.Lock = field(default_factory=threading.Lock)

    def is_pressed(self, control: str) -> bool:
        press = self.presses.get(control)
        return press is not None and time.monotonic() - press.at < PRESS_LASTS_SECONDS


def button(
    visit: Visit,
    label: str,
    act: Act,
    *,
    shown: object,
    role: UserRole = UserRole.ANNOTATOR,
    undo: Act | None = None,
    confirm: str | None = None,
    scope: Scope = "app",
    key: str | None = None,
    **looks: Any,
) -> None:
    """Show a button that runs `act` once and reruns the page. A lower role does not see it.

    `shown` names the objects and the version that the press is about, by a `repr` that stays the
    same for as long as they do. `undo` is for what the history does not hold. `confirm` is a
    warning to answer first. `key` stands in for a label that changes as the user ticks or types.
    In a `form` the button submits it. `looks` go to Streamlit.
    """
    if not visit.may(role):
        return
    tab, its_form, place = _tab(), _form.get(), _place()
    name = hashlib.sha256(repr((key or label, its_form, shown)).encode()).hexdigest()[:16]
    use = tab.uses[name]
    control = f"write-{name}-{use}"
    # Asked before drawing, where Streamlit stops a run that a newer one has replaced.
    was_pressed = tab.is_pressed(control) and not looks.get("disabled")

    def on_click() -> None:
        if tab.uses[name] == use:
            tab.presses[control] = _Press(place)

    with st.popover(label, key=f"confirm-{name}-{use}") if confirm else nullcontext():
        if confirm:
            text.plain(confirm)
            label = f"Yes, {label[0].lower()}{label[1:]}"
        draw = st.form_submit_button if its_form else st.button
        if not (draw(label, key=control, on_click=on_click, **looks) or was_pressed):
            return
        with tab.writing, tab.seen.required():
            commits = visit.workspace.db.commits
            tab.uses[name] += 1
            tab.presses.pop(control, None)
            tab.outcome = None
            try:
                tab.outcome = _outcome_of(visit, place, act(), undo, scope)
                tab.uses[its_form or ""] += 1
            except StopException:  # a newer run has replaced this one, and takes the press over
                if visit.workspace.db.commits == commits:
                    tab.uses[name] -= 1
                    on_click()
                raise
            except UserError as error:
                tab.uses[name] -= 1
                if str(error) != STALE:
                    text.note(str(error), "error")
                    return
                tab.outcome = _Outcome(place, STALE, "error", scope=scope)
    st.rerun(scope=scope)


def callback(act: Callable[..., object]) -> Callable[..., None]:
    """Wrap the callback of a switch or a tick, which sets a value, so that a repeat is harmless."""

    def run(*arguments: object) -> None:
        tab, place = _tab(), _place()
        with tab.writing, tab.seen.required():
            try:
                act(*arguments)
            except UserError as error:
                tab.outcome = _Outcome(place, str(error), "error")

    return run


def press_is_waiting() -> bool:
    """Tell whether this rerun answers a press, so that a growing list should hold still."""
    return bool(_tab().presses)


@contextmanager
def form(name: str, **looks: Any) -> Iterator[None]:
    """Show a form that keeps its input when refused, and is cleared once saved."""
    token = _form.set(name)
    try:
        with st.form(f"{name} {_tab().uses[name]}", **looks):
            yield
    finally:
        _form.reset(token)


@contextmanager
def watch(visit: Visit, scope: Scope = "app") -> Iterator[None]:
    """Guard a page or a dialog, say what its last write did, and refuse a stale press."""
    tab = _tab()
    with tab.writing, visit.guard():  # an earlier run of this tab may still be writing
        tab.seen = Seen.now(visit.workspace)
    earlier = list(tab.presses)  # one that comes during this run is for the next
    if scope == "app":
        st.html(f"<style>{asset('writes.css')}</style>")
        with st.container(key="writes"):
            _browser_guard()(key="writes guard")
    _show_outcome(visit, tab, scope)
    with visit.guard():
        yield
    place = _place()
    unanswered = [tab.presses.pop(control, None) for control in earlier]
    if any(press and press.place == place for press in unanswered):
        tab.outcome = _Outcome(place, STALE, "error")
        st.rerun()


def undo_action(visit: Visit, dataset_id: int, action_id: int) -> str:
    """Make the act of an Undo button, which itself offers no Undo."""
    return undoing.undo_action(visit.workspace, dataset_id, action_id, visit.user_id).sentence


def _outcome_of(
    visit: Visit, place: object, said: object, undo: Act | None, scope: Scope
) -> _Outcome | None:
    if isinstance(said, Done):
        if said.action_id and said.dataset_id:
            undo = partial(undo_action, visit, said.dataset_id, said.action_id)
        said = said.sentence
    return _Outcome(place, said, undo=undo, scope=scope) if isinstance(said, str) else None


def _show_outcome(visit: Visit, tab: _Tab, scope: Scope) -> None:
    """Show the last write's outcome, until the user closes it or leaves the page."""
    if tab.outcome and tab.outcome.place != _place():
        tab.outcome = None
    # The container is always there, because a component below it would otherwise start afresh.
    with st.container(
        horizontal=True, vertical_alignment="center", wrap=False, key=f"outcome-{scope}"
    ):
        if (outcome := tab.outcome) and scope in ("app", outcome.scope):
            outcome.scope = scope
            text.note(outcome.sentence, outcome.tone)
            if outcome.undo:
                button(
                    visit,
                    "Undo",
                    outcome.undo,
                    shown=outcome.key,
                    scope=scope,
                    icon=":material/undo:",
                )
            st.button(
                "Dismiss",
                key=f"dismiss {scope}",
                type="tertiary",
                on_click=setattr,
                args=(tab, "outcome", None),
            )


def _tab() -> _Tab:
    tab: _Tab = st.session_state.setdefault("writes of this tab", _Tab())
    return tab


def _place() -> object:
    return st.context.url, st.query_params.get("dataset"), st.query_params.get("view")


@cache
def _browser_guard() -> ComponentRenderer:
    return st.components.v2.component("wardlens_writes", js=asset("writes.js"))
