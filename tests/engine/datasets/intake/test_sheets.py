import io

import pytest
import xlwt

from db.errors import UserError
from engine.datasets.decoding.views import unfit_view
from engine.datasets.intake.labels.mapping import with_classes
from engine.datasets.intake.labels.sheets import SheetChoices, read_sheets
from engine.datasets.intake.names import NameIndex
from tests.fuzzing import fuzz
from tests.hospital import workbook, zipped

CLEAN = "file,label,patient,source\nMüller 1.png,Ödem,007,Zürich\nb.png,clear,,\n"
EXPECTED = [("Müller 1.png", "Ödem", "007", "Zürich"), ("b.png", "clear", None, None)]


def read(data, **choices):
    sheets = read_sheets("sheet", data, SheetChoices(**choices))
    for sheet in sheets:
        if sheet.fault:
            raise UserError(sheet.fault)
    return [row for sheet in sheets for row in sheet.rows]


def rows(data, **choices):
    return [(r.file, r.label, r.patient, r.source) for r in read(data, **choices)]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace(",,", ",N/A,-").encode(),
        CLEAN.replace("\n", "\n,,,\n\n").encode(),
        ("Films of ward 3, March\n\n" + CLEAN).encode(),
        ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
        CLEAN.replace(
            "file,label,patient,source", '"File name","Finding","Patient ID","Site"'
        ).encode(),
        workbook([["Ward 3"], [], *(line.split(",") for line in CLEAN.splitlines())]),
    ],
)
def test_a_sheet_as_people_save_it_reads_like_a_clean_one(data):
    assert rows(data) == EXPECTED


def test_the_column_with_our_own_word_wins_over_a_synonym():
    assert rows(b"file,finding,label\na.png,x,y") == [("a.png", "y", None, None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.png,covid\nb.png,clear", "no header row"),
        ("file,finding,diagnosis\na.png,x,y", '"finding" and "diagnosis" could each be the label'),
        ("file,label\na.png,viral, severe", "Line 2 has more cells"),
        ('file,label\na.png,"covid\nb.png,clear\n', "never closed"),
        ('file,label,notes\na.png,covid,"see\nb.png,clear,\n', "never closed"),
        ("patient,label\n1.23457E+11,x", "patient on line 2 is a long number"),
        ("file,label\na.png,#REF!", "label on line 2 is a formula that failed"),
        ("file,remarks\na.png,x", 'no "label" column'),
        ("", "empty"),
        ("file;label\na.png;#BEZUG!", "formula that failed"),
        ("<html><table><tr><td>file,label", "web page"),
    ],
)
def test_an_ambiguous_sheet_is_refused_with_the_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        read(text.encode())


def test_columns_of_any_name_can_be_chosen_and_only_chosen_ones_are_kept():
    data = "Station 3\nBild;Befund;Name;Geschlecht\na.png;Ödem;Doe;w".encode()
    (row,) = read(data, columns={"file": "bild", "label": "Befund"}, keep=["geschlecht"])
    assert (row.file, row.label, row.columns) == ("a.png", "Ödem", {"Geschlecht": "w"})


@pytest.mark.parametrize("choices", [{"keep": ["MRN"]}, {"columns": {"source": "MRN"}}])
def test_a_column_of_ids_is_never_kept_as_text(choices):
    with pytest.raises(UserError, match="identifies patients"):
        read(b"file,label,MRN\na.png,x,123", **choices)


def test_a_dash_is_a_label_beside_a_plus():
    assert [row.label for row in read(b"file,label\na,+\nb,-\nc,")] == ["+", "-", None]


def test_a_workbook_is_read_as_excel_shows_it():
    def change(sheet):
        sheet["C2"].number_format = "00000"
        sheet.merge_cells("C2:C3")
        sheet.parent.create_sheet("Notes", 0).append(["Read me", "first"])
        sheet.parent.create_sheet("April").append(["label", "file"])
        sheet.parent["April"].append([0, "c"])

    data = workbook([["file", "label", "patient"], [12, 1.0, 42], ["b", True]], change)
    assert rows(data) == [
        ("12", "1", "00042", None),
        ("b", "TRUE", "00042", None),
        ("c", "0", None, None),
    ]


def old_workbook():
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet, hidden = book.add_sheet("March"), book.add_sheet("Old")
    hidden.visibility = 1
    for place, header in enumerate(["file", "label", "patient"]):
        sheet.write(0, place, header)
        hidden.write(0, place, header)
        hidden.write(1, place, "x")
    for line, cells in enumerate([[12, 1.0], ["b c", True]], 1):
        for place, cell in enumerate(cells):
            sheet.write(line, place, cell)
    sheet.write_merge(1, 2, 2, 2, 42, xlwt.easyxf(num_format_str="00000"))
    book.save(file)
    return file.getvalue()


def ods_cell(shown, attributes=""):
    return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"


ODS_HEADER = (
    f"<table:table-row>{''.join(map(ods_cell, ['file', 'label', 'patient']))}</table:table-row>"
)
NUMBER = 'office:value-type="float" office:value='
ODS_NAMES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "style", "table", "text")
)
ODS = f"""<office:document-content {ODS_NAMES}><office:automatic-styles>
<style:style style:name="ta2"><style:table-properties table:display="false"/></style:style>
</office:automatic-styles><office:body><office:spreadsheet><table:table table:name="March">
{ODS_HEADER}<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>
<table:table-row>{ods_cell("12", NUMBER + '"12"')}{ods_cell("1,00", NUMBER + '"1"')}
{ods_cell("00042", NUMBER + '"42" table:number-rows-spanned="2"')}</table:table-row>
<table:table-row>{ods_cell("b<text:s/>c")}
{ods_cell("WAHR", 'office:value-type="boolean" office:boolean-value="true"')}
<table:covered-table-cell/></table:table-row><table:table-row table:number-rows-repeated="1048570">
<table:table-cell table:number-columns-repeated="16384"/></table:table-row></table:table>
<table:table table:style-name="ta2">{ODS_HEADER}<table:table-row>{ods_cell("x") * 3}
</table:table-row></table:table></office:spreadsheet></office:body></office:document-content>"""


def ods(content):
    return zipped({"content.xml": content})


@pytest.mark.parametrize("data", [old_workbook(), ods(ODS)], ids=["xls", "ods"])
def test_other_workbooks_are_read_as_they_are_shown(data):
    assert rows(data) == [("12", "1", "00042", None), ("b c", "TRUE", "00042", None)]


def test_cells_that_an_ods_repeats_count_towards_the_limit():
    filled = ODS.replace('"16384"/>', '"16384"><text:p>x</text:p></table:table-cell>')
    with pytest.raises(UserError, match="cells a worksheet"):
        read(ods(filled))


@pytest.mark.parametrize(
    "header",
    [
        "Datei;Befund;Patienten-ID;Projektion",
        "Dateiname;Diagnose;Pat.-Nr.;Strahlengang",
        "Fichier;Diagnostic;Patient;Incidence",
        "Nom du fichier;Catégorie;N° patient;Vue",
        "Archivo;Diagnóstico;Paciente;Proyección",
        "IMAGEN;DIAGNOSTICO;Nº de paciente;PROYECCION",
        "Image Index;Finding Label;Patient ID;View Position;Patient;Image",
    ],
)
def test_headers_are_known_in_four_languages(header):
    (row,) = read(f"{header}\r\na.png;épanchement;7;PA\r\n".encode("cp1252"))
    assert (row.file, row.label, row.patient, row.view) == ("a.png", "épanchement", "7", "PA")


def test_a_chosen_column_switches_its_synonyms_off_in_another_sheet():
    choices = {"file": "filename", "patient": "uid"}
    (row,) = read(b"uid,image,label\n1,Chest two views,x", columns=choices)
    assert (row.file, row.keys) == (None, ("patient",))


def test_laterals_are_known_in_other_words_and_unknown_views_are_listed():
    laterals = ["seitlich", "Profil G", "perfil", "latéral", "lat.", "LLAT", "L", "боковая"]
    frontals = ["p.a.", "AP Supine", "face", "frente", "décubitus latéral gauche", "Seitenlage"]
    lines = [f"{n}.png,{view}" for n, view in enumerate([*laterals, *frontals, "XZ"])]
    (sheet,) = read_sheets("s", "\n".join(["file,view", *lines]).encode(), SheetChoices())
    assert [row.view for row in sheet.rows if unfit_view(row.view)] == laterals
    assert sheet.notes == ('s has views that are not known, and are taken as frontal: "XZ".',)


@pytest.mark.parametrize("columns", [{}, {"view": "AP/PA"}])
def test_a_blank_view_is_filled_from_a_second_column_of_views(columns):
    data = b"Path,Frontal/Lateral,AP/PA\na,Frontal,AP\nb,Lateral,"
    assert [row.view for row in read(data, columns=columns)] == ["AP", "Lateral"]


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ["норма", "пневмония"]),
        ("cp932", ["正常", "肺炎"]),
        ("cp1250", ["prawidłowy", "zapalenie płuc"]),
        ("cp1252", ["unauffällig", "Erguß"]),
        ("cp1252", ["cánula", "riñonera"]),
    ],
)
def test_a_code_page_is_recognised_and_named(encoding, labels):
    data = f"file,label\r\na.png,{labels[0]}\r\nb.png,{labels[1]}\r\n".encode(encoding)
    (sheet,) = read_sheets("s", data, SheetChoices())
    assert [row.label for row in sheet.rows] == labels
    assert encoding in sheet.notes[0] and "--encoding" in sheet.notes[0]


def test_a_named_encoding_applies_unless_the_sheet_is_unicode():
    text = "file,label\na.png,ОГК"
    for data in (text.encode("koi8-r"), text.encode(), text.encode("utf-16")):
        assert read(data, encoding="KOI8-R")[0].label == "ОГК"
    with pytest.raises(UserError, match="no encoding called"):
        read(b"file,label", encoding="klingon")
    with pytest.raises(UserError, match="not in the encoding"):
        read(text.encode("cp1251"), encoding="utf-8")


def test_spanish_is_not_taken_for_polish():
    lines = [f"images/IMG_{n:04}.png,{('cánula', 'riñonera')[n % 2]},{n}\r\n" for n in range(60)]
    data = "".join(["file,label,patient\r\n", *lines]).encode("cp1252")
    assert {row.label for row in read(data)} == {"cánula", "riñonera"}


def test_an_accent_far_down_a_long_sheet_is_read():
    data = ("file,label\n" + "a.png,clear\n" * 20_000 + "b.png,Lungenödem\n").encode("cp1252")
    assert read(data)[-1].label == "Lungenödem"


@pytest.mark.parametrize("chosen", ["-1", "-1.0", "-1,0"])
@pytest.mark.parametrize("cell", ["-1", "-1.0", "-1,00", "\N{MINUS SIGN}1", "'-1"])
def test_every_spelling_of_a_number_is_one_label(cell, chosen):
    found = with_classes(
        read(f"file;label\na;1.0\nb;{cell}".encode()), {"1.0": "ill", chosen: None}
    )
    assert [(row.label, row.left_out) for row in found] == [("ill", False), ("-1", True)]


@pytest.mark.parametrize(
    ("reference", "found"),
    [
        ("/data/upload/4/1a2b3c4d-a.png", ["a.png"]),
        ("/data/local-files/?d=films/b%20c.png", ["b c.png"]),
        ("https://pacs.example/films/b%20c.png?token=1", ["b c.png"]),
        ("..\\tool\\upload\\4\\5e6f7a8b-d.png", ["images/5e6f7a8b-d.png"]),
        ("d.png", ["images/5e6f7a8b-d.png"]),
        ("D:/study/p1/view.png", ["set/p1/view.png"]),
        ("50%20.png", ["50%20.png"]),
        ("20240131-a.png", []),  # a date, and no hash
        ("p3/view.png", []),  # it could be either
        ("p1/other.png", []),  # p1 came, without such a file
    ],
)
def test_a_name_is_found_under_what_other_tools_add(reference, found):
    index = NameIndex()
    names = ["a.png", "b c.png", "images/5e6f7a8b-d.png", "50%20.png", "set/p2/other.png"]
    for name in [*names, "set/p1/view.png", "set/p2/view.png"]:
        index.add(name, name)
    assert index.find(reference) == found


def test_a_damaged_sheet_is_read_or_refused():
    xlsx = workbook([line.split(",") for line in CLEAN.splitlines()])
    fuzz(read, [CLEAN.encode(), CLEAN.encode("cp1252"), CLEAN.encode("utf-16")])
    fuzz(read, [xlsx, old_workbook()], rounds=100)
    fuzz(lambda content: read(ods(content)), [ODS.encode()])


def test_a_workbook_past_the_limit_is_refused_before_its_cells_are_walked():
    with pytest.raises(UserError, match="cells a worksheet"):
        read(workbook([["file", "label"]], lambda sheet: sheet.cell(1_000_000, 16_000, "x")))
