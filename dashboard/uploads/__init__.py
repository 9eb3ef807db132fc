"""The upload box: plain ES modules in `code/`, and the routes that they send files to."""
