"""Awkward values of each Paimon type, as text that both SQL and PaimonWriter.java read."""

from tests.support import quote_text

_FLOATS = ["-Infinity", "-1.5", "-0.0", "0.0", "0.001", "2.5", "100.0", "1.0E10", "Infinity", "NaN"]
_TEXTS = ["", " ", "a", "a/b=c", "abcdefg", "abcdefgh", "b" * 20, "b" * 20 + "c", "z", "é", "\U0001f600"]
_SECONDS = ["1900-01-01 00:00:00", "1969-12-31 23:59:59", "1970-01-01 00:00:00", "2025-03-01 10:20:00"]
_MILLIS = [*_SECONDS, "1969-12-31 23:59:59.999", "2025-03-01 10:20:00.001", "2025-03-01 10:20:30.12"]
_MICROS = [*_MILLIS, "1969-12-31 23:59:59.999999", "2025-03-01 10:20:00.000001"]
_NANOS = [*_MICROS, "1969-12-31 23:59:59.999999999", "2025-03-01 10:20:00.000001001"]
_ZONE = " WITH LOCAL TIME ZONE"

# Paimon's type: Skua's, and the values.
TYPES = {
    "BOOLEAN": ("BOOLEAN", ["false", "true"]),
    "TINYINT": ("SMALLINT", ["-128", "-1", "0", "7", "127"]),
    "SMALLINT": ("SMALLINT", ["-32768", "-1", "0", "300", "32767"]),
    "INT": ("INT", ["-2147483648", "-5", "-1", "0", "1", "70000", "2147483647"]),
    "BIGINT": ("BIGINT", ["-9223372036854775807", "-1", "0", "1", "5000000000", "9223372036854775807"]),
    "FLOAT": ("REAL", _FLOATS),
    "DOUBLE": ("DOUBLE", [*_FLOATS, "0.1", "1.5E-7"]),
    "DECIMAL(9, 2)": ("DECIMAL(9,2)", ["-9999999.99", "-0.05", "0.00", "1.25", "1.50", "9999999.99"]),
    "DECIMAL(18, 4)": ("DECIMAL(18,4)", ["-99999999999999.9999", "-0.0001", "0.0000", "12.5000"]),
    "DECIMAL(30, 5)": ("DECIMAL(30,5)", ["-1234567890123.45678", "-0.00128", "0.00000", "0.00128", "77.00000"]),
    "DATE": ("DATE", ["1600-02-29", "1969-12-31", "1970-01-01", "2025-03-01"]),
    "TIME(3)": ("TIME", ["00:00:00", "00:00:00.001", "12:30:00", "23:59:59.999"]),
    "TIMESTAMP(0)": ("TIMESTAMP", _SECONDS),
    "TIMESTAMP(3)": ("TIMESTAMP", _MILLIS),
    "TIMESTAMP(6)": ("TIMESTAMP", _MICROS),
    "TIMESTAMP(9)": ("TIMESTAMP_NS", _NANOS),
    f"TIMESTAMP(3){_ZONE}": ("TIMESTAMPTZ", _MILLIS),
    f"TIMESTAMP(6){_ZONE}": ("TIMESTAMPTZ", _MICROS),
    "CHAR(3)": ("VARCHAR", ["a  ", "abc", "é12"]),
    "STRING": ("VARCHAR", _TEXTS),
    "BYTES": ("BINARY", ["\\x", "\\x00", "\\x61", "\\x80ff", "\\x" + "ff" * 20]),
}


def literal(sql_type, text):
    return f"CAST({'NULL' if text is None else quote_text(text)} AS {sql_type})"


def as_skua_shows(session, sql_types, rows):
    """Rows of text as a query that casts their values to VARCHAR gives them."""
    shown = []
    for sql_type, column in zip(sql_types, zip(*rows, strict=True), strict=True):
        texts = list(set(column))
        casts = ", ".join(f"CAST({literal(sql_type, text)} AS VARCHAR)" for text in texts)
        by_text = dict(zip(texts, session.rows(f"SELECT {casts}")[0], strict=True))
        shown.append([by_text[text] for text in column])
    return list(zip(*shown, strict=True))


def assert_holds(session, table, rows):
    """The table has just these rows of text, in any order."""
    described = session.execute(f"SELECT * FROM {table} LIMIT 0")
    casts = ", ".join(f'CAST("{name}" AS VARCHAR)' for name in described.names)
    actual = session.rows(f"SELECT {casts} FROM {table}")
    assert sorted(actual, key=repr) == sorted(as_skua_shows(session, described.types, rows), key=repr)
