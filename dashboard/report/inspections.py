"""Pages that print: the record of inspections, and a checklist with its QR code."""

from collections.abc import Iterable
from html import escape
from urllib.parse import urlencode

from dashboard import palette
from dashboard.assets import asset
from dashboard.markup import table_html
from dashboard.qr import qr_svg
from dashboard.server.addresses import INSPECT_PATH
from engine.analysis.results.sections import Section
from engine.basics.wording import counted
from engine.inference.recognition.checklists import Checklist

NO_PHONES = (
    "Phones cannot reach this Wardlens yet, so there is no QR code. An administrator chooses "
    "Connect a phone, under Settings."
)


def record_page(title: str, scope: str, sections: Iterable[Section]) -> str:
    parts = [f"<h1>{escape(title)}</h1><p>{escape(scope)}</p>"]
    for section in sections:
        parts.append(f"<h2>{escape(section.title)}</h2>")
        parts += [f"<p>{escape(sentence)}</p>" for sentence in section.sentences]
        parts += [table_html(section.rows)] if section.rows else []
    return _document(title, "".join(parts))


def checklist_page(checklist: Checklist, phones_url: str | None) -> str:
    """Write a sheet for each of the list's places, whose code opens an inspection there."""
    rows = [
        {
            "Item": item.name,
            "Quantity": str(item.quantity),
            "Critical": "critical" if item.critical else "",
            "There": "☐",
        }
        for item in checklist.items
    ]
    days = checklist.every_days
    due = f"Due every {'day' if days == 1 else counted(days, 'day')}." if days else ""
    sheets = (
        f"<section>{_code(checklist, place, phones_url)}<h1>{escape(checklist.name)}</h1>"
        f'<p class="lead">{escape(place)}</p><p>{due}</p>{table_html(rows)}</section>'
        for place in checklist.places or [""]
    )
    return _document(checklist.name, "".join(sheets))


def inspection_address(checklist: Checklist, place: str = "") -> str:
    query = {"checklist": checklist.id} | ({"place": place} if place else {})
    return f"{INSPECT_PATH}?{urlencode(query)}"


def _code(checklist: Checklist, place: str, phones_url: str | None) -> str:
    if phones_url is None:
        return f'<p class="warning">{NO_PHONES}</p>'
    url = phones_url + inspection_address(checklist, place)
    return f'<a class="code" href="{escape(url)}">{qr_svg(url)}Scan to inspect</a>'


def _document(title: str, body: str) -> str:
    style = f"{palette.css_variables()} {asset('report.css')} {asset('inspection_print.css')}"
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><style>{style}</style><body>{body}</body></html>'
    )
