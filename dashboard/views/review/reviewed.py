"""The decisions that stand, from all runs."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import streamlit as st

from dashboard.server.picture_routes import picture_url
from dashboard.widgets import address, text, writes
from dashboard.widgets.visit import Visit
from db.words import Decision
from engine.analysis.review.decisions import Settled, reopen
from engine.basics.wording import counted, moment
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.gallery import image_cards

A_PAGE = 10
WORDS = {
    Decision.RELABELLED: "The label was wrong",
    Decision.MASK: "The mask was wrong",
    Decision.EXCLUDED: "Excluded",
    Decision.LABEL_STANDS: "The label was right",
}


def take_back(visit: Visit, dataset_id: int, object_id: int, at: datetime) -> str:
    reopen(visit.workspace, dataset_id, object_id, at, visit.user_id)
    return "Took the decision back."


def show_reviewed(visit: Visit, dataset: Dataset, settled: Sequence[Settled]) -> None:
    if not settled:
        text.note("Nothing has been reviewed yet. Start under Mistakes.")
        return
    text.plain(
        f"{counted(len(settled), dataset.object_noun)} settled. No later run asks about them again."
    )
    offset = address.pager("page", len(settled), A_PAGE)
    shown = settled[offset : offset + A_PAGE]
    images = {card.id: card for card in image_cards(visit.workspace, [s.image_id for s in shown])}
    names = {row.id: row.name for row in list_classes(visit.workspace, dataset.id)}
    for each in shown:
        image = images[each.image_id]
        item = next(item for item in image.objects if item.id == each.object_id)
        with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
            with st.container(width=88):
                text.picture(
                    picture_url(image.picture_digest, "thumbnail", item.box, item.mask_digest), ""
                )
            with st.container(gap="xxsmall"):
                about = f" ({names[each.finding]})" if each.finding else ""
                text.plain(f"{WORDS[each.decision]}{about}. It is {item.label}. {each.note or ''}")
                text.small(f"{image.name} · {each.who}, {moment(each.at)}")
            act = partial(take_back, visit, dataset.id, each.object_id, each.at)
            writes.button(visit, "Take back", act, shown=each)
