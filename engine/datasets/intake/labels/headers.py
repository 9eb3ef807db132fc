"""The headers by which a sheet's columns are known, in English, German, French and Spanish."""

import re
from typing import Literal, TypeAlias

from engine.basics.wording import tidy, unaccented

Word: TypeAlias = Literal["file", "accession", "patient", "label", "source", "view"]


def header_key(header: str) -> str:
    """Reduce a header to its letters and digits, in lower case and without accents."""
    letters = unaccented(tidy(header).replace("º", "")).casefold()
    return re.sub(r"[\W_]", "", letters) or tidy(header)


def _keys(headers: str) -> set[str]:
    return set(map(header_key, headers.split(",")))


HEADERS: dict[Word, set[str]] = {
    "file": _keys(
        "file, filename, file path, path, image, image name, image file, image path, image id, "
        "image index, photo, film, Datei, Dateiname, Dateipfad, Pfad, Bild, Bildname, Bilddatei, "
        "Foto, fichier, nom du fichier, nom de fichier, nom fichier, chemin, nom de l'image, "
        "cliché, archivo, nombre de archivo, nombre del archivo, nombre archivo, fichero, ruta, "
        "imagen"
    ),
    "accession": _keys(
        "accession, accession number, accession no, accession nr, accession id, acc no, "
        "Accession-Nummer, Untersuchungsnummer, Untersuchungs-Nr, numéro d'accession, "
        "n° d'accession, numéro d'examen, n° d'examen, número de acceso, nº de acceso, "
        "número de estudio"
    ),
    "patient": _keys(
        "patient, patient id, patient number, patient no, pat id, subject, subject id, MRN, "
        "medical record number, hospital number, Patienten-ID, Patientennummer, Patienten-Nr, "
        "Patient-Nr, Pat-Nr, ID patient, ID du patient, identifiant patient, "
        "identifiant du patient, numéro de patient, numéro patient, n° patient, n° de patient, "
        "IPP, paciente, ID paciente, ID de paciente, ID del paciente, paciente ID, "
        "número de paciente, nº de paciente, nº paciente, NHC, número de historia, historia clínica"
    ),
    "label": _keys(
        "label, labels, class, class name, category, finding, findings, finding label, "
        "finding labels, diagnosis, Befund, Befunde, Diagnose, Klasse, Kategorie, diagnostic, "
        "classe, catégorie, étiquette, diagnóstico, clase, categoría, etiqueta, hallazgo, hallazgos"
    ),
    "source": _keys(
        "source, site, hospital, institution, institution name, Quelle, Krankenhaus, Klinik, "
        "Standort, Einrichtung, hôpital, établissement, fuente, institución, centro"
    ),
    "view": _keys(
        "view, view position, projection, AP/PA, Frontal/Lateral, Projektion, Strahlengang, "
        "Ansicht, incidence, vue, proyección, vista"
    ),
}
# These yield to a more exact header. Beside "Patient ID", "Patient" is likely to hold a name.
VAGUE = _keys(
    "image, photo, film, Bild, Foto, cliché, imagen, patient, paciente, subject, Frontal/Lateral"
)


def meaning_of(header: str) -> Word | None:
    key = header_key(header)
    return next((word for word, known in HEADERS.items() if key in known), None)


def same_header(first: str, second: str) -> bool:
    return header_key(first) == header_key(second)


def likeliest(word: Word, headers: dict[int, str]) -> list[int]:
    """Find the places of the headers that mean `word` most surely."""
    ranks = {
        place: (header_key(header) in VAGUE, header_key(header) != word)
        for place, header in headers.items()
        if meaning_of(header) == word
    }
    return [place for place, rank in ranks.items() if rank == min(ranks.values())]
