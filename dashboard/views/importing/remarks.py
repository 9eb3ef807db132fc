"""Lists of files, each with what there is to say of it."""

from collections.abc import Mapping, Sequence
from typing import Literal

import streamlit as st

from dashboard.widgets import text
from engine.datasets.intake.entries import Remark

MOST_SHOWN, WITHOUT_SCROLLING = 2000, 6


def show_remarks(lists: Mapping[str, Sequence[Remark]], unlisted: Sequence[str]) -> None:
    """Show remarks under their titles, with the first non-empty group open."""
    without_row = [Remark(name, "No row is about it.") for name in unlisted]
    filled = {t: some for t, some in {**lists, "Files without a row": without_row}.items() if some}
    if not filled:
        return
    with st.container(key="skipped", gap="xsmall"):
        for number, (title, remarks) in enumerate(filled.items()):
            height: int | Literal["content"] = (
                260 if len(remarks) > WITHOUT_SCROLLING else "content"
            )
            with (
                st.expander(f"{title} ({len(remarks):,})", expanded=number == 0),
                st.container(height=height, border=False),
            ):
                text.table([{"File": r.file, "Why": r.reason} for r in remarks[:MOST_SHOWN]])
                if len(remarks) > MOST_SHOWN:
                    text.small(f"And {len(remarks) - MOST_SHOWN:,} more.")
