"""CSV and TSV."""

_FORMULA_STARTS = tuple("=+-@\t\r'")


def as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
