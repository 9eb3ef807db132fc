"""Small tools with no knowledge of the field.

`wording` writes counts and lists, `progress` reports long work, `batches` cuts long lists, and
`spreadsheets` writes CSV that is safe to open.
"""
