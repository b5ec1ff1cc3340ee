"""One reader a file format: path in, table out."""
