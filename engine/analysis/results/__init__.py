"""From the table of predictions to figures, sentences and downloads."""
