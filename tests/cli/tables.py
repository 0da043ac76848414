"""Reads what the command prints."""

import csv
import io


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))
