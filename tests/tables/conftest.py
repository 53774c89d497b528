import pytest

from quadrabo.tables import import_csv


@pytest.fixture
def take(tmp_path):
    """Imports these lines as a CSV file."""

    def take(optimizer, *lines, **options):
        (tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
        return import_csv(optimizer, tmp_path / "a.csv", **options)

    return take
