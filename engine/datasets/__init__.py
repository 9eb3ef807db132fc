"""Images and their labels, from import to export.

`decoding` turns a file into clean pixels, and `pictures` stores and shows them. `curation` holds
classes, labels, history and snapshots. `readings` shares films among readers. `intake` imports,
and `export` exports.
"""
