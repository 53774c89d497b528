"""A campaign's trials to and from CSV and .xlsx files."""

from ._export import export_csv
from ._import import Imported, import_csv

__all__ = ["Imported", "export_csv", "import_csv"]

Imported.__module__ = __name__  # for pickles
