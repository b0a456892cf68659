"""A table with a column of every type and its awkward values, for the tests of COPY."""

from tests.support import quote_text

TEXTS = [
    *["", " ", "plain", "a,b", "a;b", "a|b", "a\tb", 'say "hi"', '"', "it's", "\\", "\\.", '\\"', "NULL", "NA", "\\N"],
    *["one\ntwo", "one\r\ntwo", "\r", " lead", "trail ", "=1+1", "\ufeffmark", "naïve 日本語 🦜", "\u2028", "\x01\x7f"],
    *[
        "sep=;",
        "```",
        "007",
        "1,234",
        "twelve bytes",
        "thirteen byte",
        "fifteen bytes!,",
        'a longer text, whose end is "',
    ],
]
FLOATS = ["0", "-0", "1.5", "0.1", "1.234", "NaN", "Infinity", "-Infinity"]
MOMENTS = ["1970-01-01 00:00:00", "2024-02-29 23:59:59.999999", "1969-12-31 23:59:59.000001"]

# Values as text. Python can hold all of these.
SAMPLES = {
    "BOOLEAN": ["true", "false"],
    "SMALLINT": ["0", "-32768", "32767"],
    "INT": ["0", "-2147483648", "2147483647", "1000"],
    "BIGINT": ["-9223372036854775808", "9223372036854775807", "0"],
    "DECIMAL(4,4)": ["0.9999", "-0.0001", "0"],
    "DECIMAL(9,3)": ["1.234", "-999.999", "0"],
    "DECIMAL(18,0)": ["999999999999999999", "-1"],
    "DECIMAL(19,2)": ["99999999999999999.99", "-99999999999999999.99", "0.01"],
    "DECIMAL(38,10)": ["9" * 28 + "." + "9" * 10, "-" + "9" * 28 + "." + "9" * 10, "-0.0000000001"],
    "DECIMAL(38,38)": ["0." + "9" * 38, "-0." + "0" * 37 + "1"],
    "REAL": [*FLOATS, "3.4028235e38", "1e-45"],
    "DOUBLE": [*FLOATS, "0.30000000000000004", "1.7976931348623157e308", "5e-324"],
    "DATE": ["1970-01-01", "0001-02-03", "9999-12-31", "2024-02-29"],
    "TIME": ["00:00:00", "23:59:59.999999", "12:30:00"],
    "TIMESTAMP": [*MOMENTS, "0001-02-03 04:05:06"],
    "TIMESTAMPTZ": [f"{moment}+00" for moment in [*MOMENTS, "1880-01-01 00:00:00"]],
    "TIMESTAMP_NS": [*MOMENTS, "2024-01-01 00:00:00.123456789"],
    "TIMESTAMPTZ_NS": [f"{moment}+00" for moment in [*MOMENTS, "2024-01-01 00:00:00.000000001"]],
    "INTERVAL": ["0 seconds", "14 months 3 days 04:05:06.007", "900 days"],
    "VARCHAR": TEXTS,
    "JSON": ['{"a": [1, 2.50]}', '"text"', "null", "[\n1\n]", " 1 "],
    "BINARY": ["\\x", "\\x00ff", "\\x2c220a" + "ab" * 20],
    "UUID": ["00000000-0000-0000-0000-000000000000", "ffffffff-0000-4000-8000-0123456789ab"],
    "INT[]": ["[]", "[null]", "[1, null, 3]"],
    "VARCHAR[][]": ["[[]]", "[null, [null]]", '[["", "null", "a,\\"b\\n"], ["c"]]'],
    "DOUBLE[]": ['["NaN", "-Infinity", 0.1]'],
    "STRUCT(a INT, b STRUCT(c DATE, d BINARY[]))": [
        "{}",
        '{"a": 1, "b": {}}',
        '{"b": {"c": "2024-01-31", "d": ["\\\\x00", null]}}',
    ],
    "MAP(VARCHAR, DECIMAL(20,2))": ["{}", '{"": null, "null": 1.5, "k": -2}'],
    "MAP(INT, STRUCT(at TIMESTAMPTZ)[])": ['{"1": null, "2": [], "3": [null, {}, {"at": "2024-01-01 00:00:00+00"}]}'],
}

# Values that Python, or Parquet's intervals, cannot hold.
RARE_SAMPLES = {
    "DATE": ["0044-03-15 BC", "12345-01-02"],
    "TIME": ["24:00:00"],
    "TIMESTAMP": ["0044-03-15 10:00:00 BC", "12345-01-02 03:04:05"],
    "TIMESTAMPTZ": ["0044-03-15 10:00:00+00 BC"],
    "INTERVAL": ["-1 months 2 days -00:00:00.000001", "2000:00:00"],
    "MAP(DATE[], BOOLEAN)": ['{"[\\"2024-01-31\\"]": true}'],
}


def fill_table(skua, samples, name="t"):
    """Columns c0, c1 and so on. Each holds its values in the first rows and then NULLs; the last row is all NULL."""
    definitions = ", ".join(f"c{at} {kind}" for at, kind in enumerate(samples))
    rows = (
        ", ".join(quote_text(values[row]) if row < len(values) else "NULL" for values in samples.values())
        for row in range(max(map(len, samples.values())) + 1)
    )
    skua.execute(f"CREATE OR REPLACE TEMP TABLE {name} ({definitions})")
    skua.execute(f"INSERT INTO {name} VALUES {', '.join(f'({row})' for row in rows)}")


def printed_rows(skua, source):
    """As text, which tells -0 from 0 and makes NaN equal itself; sorted."""
    return sorted(map(repr, skua.rows(f"SELECT * FROM {source}")))


def assert_comes_back(skua, path, options="", table="t"):
    """COPY out and back, with the same options."""
    __tracebackhide__ = True
    skua.execute(f"CREATE OR REPLACE TEMP TABLE back AS SELECT * FROM {table} WITH NO DATA")
    skua.execute(f"COPY {table} TO '{path}' {options}; COPY back FROM '{path}' {options}")
    assert printed_rows(skua, "back") == printed_rows(skua, table)
