"""Stores random columns as each writer does, under random options. Each function gives the columns and their source."""

import itertools
import urllib.parse

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.types import DecimalType, DoubleType, LongType

from tests.integration import random_columns as kinds
from tests.integration.random_columns import Column
from tests.support import quote_text

ENCODINGS = {
    "BOOLEAN": ["RLE"],
    "INT32": ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "INT64": ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "INT96": [],
    "FLOAT": ["BYTE_STREAM_SPLIT"],
    "DOUBLE": ["BYTE_STREAM_SPLIT"],
    "BYTE_ARRAY": ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
    "FIXED_LEN_BYTE_ARRAY": ["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
}


def random_columns(rng, writer, count):
    chosen = [kinds.any_kind(rng, writer) for _ in range(rng.randint(4, 8))]
    others = [Column(f"c{index}", kind, kind.column(rng, count)) for index, kind in enumerate(chosen)]
    return [Column("id", kinds.Integer(64), list(range(count))), *others]


def table_of(columns):
    return pa.table({column.name: column.kind.array(column.values) for column in columns})


def sliced(columns, rows):
    return [Column(column.name, column.kind, column.values[rows]) for column in columns]


def narrowed(rng, kind):
    """A type that widens to `kind` where files are united, at any depth."""
    if isinstance(kind, kinds.Struct):
        return kinds.Struct([narrowed(rng, child) for child in kind.children])
    if isinstance(kind, kinds.List):
        return type(kind)(narrowed(rng, kind.item), kind.is_nullable)
    if isinstance(kind, kinds.Moment) and kind.unit != "day":
        coarser = kinds.Moment(rng, rng.choice(["day", "ms"]), kind.zone)
        coarser.centre = kind.centre
        return coarser
    return kind.narrower or kind


def age(rng, columns, count, narrow):
    """Rewrites the first `count` rows as if they were older than some columns, and gives them in that older form."""
    older = sliced(columns[:2], slice(count))
    for column in columns[2:]:
        if rng.random() < 0.2:
            column.values[:count] = [None] * count
            continue
        kind = rng.choice([narrow(column.kind), column.kind])
        if kind is not column.kind:
            column.values[:count] = kind.column(rng, count)
        older.append(Column(column.name, kind, column.values[:count]))
    return older


def write_arrow(rng, table, path, **fixed):
    options = {"store_decimal_as_integer": rng.random() < 0.5, "store_schema": False, **fixed}
    pq.write_table(table[:0], path, **options)
    leaves = {leaf.path: leaf.physical_type for leaf in pq.read_metadata(path).schema}

    def some(share):
        return [leaf for leaf in leaves if rng.random() < share]

    with_dictionary = some(rng.choice([0, 0.5, 1]))
    options |= {
        "row_group_size": max(1, len(table) // rng.choice([1, 3, 10, 30])),
        "data_page_size": rng.choice([64, 500, 1 << 20]),
        "write_batch_size": rng.choice([7, 64, 1024]),
        "max_rows_per_page": rng.choice([10, 33, 100, 20000]),
        "data_page_version": rng.choice(["1.0", "2.0"]),
        "compression": rng.choice(["none", "snappy", "gzip", "zstd", "brotli", "lz4"]),
        "write_statistics": some(rng.choice([0, 0.7, 1, 1, 1])),
        "write_page_index": rng.random() < 0.7,
        "write_page_checksum": rng.random() < 0.3,
        "use_dictionary": with_dictionary,
        "dictionary_pagesize_limit": rng.choice([200, 1 << 20, 1 << 20]),
        "column_encoding": {
            leaf: rng.choice(["PLAIN", *ENCODINGS[leaves[leaf]]]) for leaf in leaves if leaf not in with_dictionary
        },
        "bloom_filter_options": {leaf: {"ndv": 200, "fpp": 0.01} for leaf in some(0.6) if leaves[leaf] != "BOOLEAN"},
    }
    pq.write_table(table, path, **options)


def by_pyarrow(rng, folder, duck, warehouse, name):
    columns = random_columns(rng, "pyarrow", rng.choice([200, 1500]))
    moments = [part.kind for column in columns for part in column.parts() if isinstance(part.kind, kinds.Moment)]
    as_int96 = rng.random() < 0.3 and not any(kind.zone or kind.unit == "ns" for kind in moments)
    write_arrow(rng, table_of(columns), folder / f"{name}.parquet", use_deprecated_int96_timestamps=as_int96)
    return columns, f"'{name}.parquet'"


def by_duckdb(rng, folder, duck, warehouse, name):
    columns = random_columns(rng, "duckdb", 4500)  # its row groups have at least 2,048 rows
    duck.from_arrow(table_of(columns)).create("written")
    options = {
        "ROW_GROUP_SIZE": 2048,
        "PARQUET_VERSION": rng.choice(["V1", "V2"]),
        "COMPRESSION": rng.choice(["uncompressed", "snappy", "gzip", "zstd", "lz4_raw"]),
        "DICTIONARY_SIZE_LIMIT": rng.choice([0, 10, 2048]),
    }
    listed = ", ".join(f"{name} {value}" for name, value in options.items())
    duck.execute(f"COPY written TO {quote_text(str(folder / f'{name}.parquet'))} ({listed})")
    return columns, f"'{name}.parquet'"


def in_hive_folders(rng, folder, duck, warehouse, name):
    file_count, file_rows = 8, 120
    columns = random_columns(rng, "hive", file_count * file_rows)
    oldest = age(rng, columns, file_rows, lambda kind: narrowed(rng, kind))
    keys = []
    for key in ("p0", "p1")[: rng.randint(1, 2)]:
        kind = rng.choice([kinds.Integer(64), kinds.Moment(rng, "day"), kinds.Boolean(), kinds.Text(rng)])
        kind.prefix = "a/ ="  # short enough for a folder's name
        pool = [kind.value(rng) for _ in range(4)]
        values = [pool[0], *rng.choices([*pool, None], k=file_count - 1)]
        keys.append(Column(key, kind, [value for value in values for _ in range(file_rows)]))
    for index in range(file_count):
        rows, path = slice(index * file_rows, (index + 1) * file_rows), folder / name
        for key in keys:
            value = kinds.apply(key.kind.printed, key.values[rows.start])
            text = "__HIVE_DEFAULT_PARTITION__" if value is None else str(value)
            path /= f"{key.name}={urllib.parse.quote(text.lower() if isinstance(value, bool) else text, safe='')}"
        path.mkdir(parents=True, exist_ok=True)
        write_arrow(rng, table_of(sliced(columns, rows) if index else oldest), path / f"{index}.parquet")
    return columns + keys, f"read_parquet('{name}', union_by_name => true)"


def transforms_of(column):
    """Those that make few partitions of it. PyIceberg loses rows whose partition is NaN, and fails on some types."""
    kind, distinct = column.kind, len(set(map(repr, column.values)))
    if isinstance(kind, kinds.Float | kinds.Uuid | kinds.Time) or kind.children or getattr(kind, "size", None):
        return []
    if isinstance(kind, kinds.Boolean):
        return ["identity"]
    found = ["bucket[3]"]
    if isinstance(kind, kinds.Moment):
        found += ["year"] + ["month", "day"] * (distinct <= 13 or kind.spread <= 3 * kinds.DAY)
        found += ["hour"] * (distinct <= 13 and kind.unit != "day")
    elif distinct <= 13 and isinstance(kind, kinds.Text | kinds.Bytes):
        found += ["truncate[1]", f"truncate[{len(kind.prefix) + 1}]"][: 1 + (len(kind.prefix) < 12)]
    elif distinct <= 13 and isinstance(kind, kinds.Exact):
        lowest = min((kind.number(value) for value in column.values if value is not None), default=0)
        found += ["truncate[10]"] * 2 * (lowest > kind.low + 10)
    return found + ["identity"] * (distinct <= 13 and len(getattr(kind, "prefix", "")) < 12)


def partition(rng, table, columns):
    used = {field.source_id for field in table.spec().fields}  # PyIceberg writes one field for each column
    free = [column for column in columns if table.schema().find_field(column.name).field_id not in used]
    choices = [(column.name, transform) for column in free for transform in transforms_of(column)]
    if not choices:
        return
    name, transform = rng.choice(choices)
    with table.update_spec() as spec:
        for field in table.spec().fields:
            spec.remove_field(field.name)
    with table.update_spec() as spec:
        spec.add_field(name, transform, f"part{len(table.specs())}")


def promoted(kind):
    if isinstance(kind, kinds.Fixed):
        return DecimalType(kind.arrow.precision, kind.scale)
    return DoubleType() if isinstance(kind, kinds.Float) else LongType()


def by_pyiceberg(rng, folder, duck, warehouse, name):
    ends = [0, 300, 600, 900]
    columns = random_columns(rng, "iceberg", ends[-1])
    oldest = {column.name: column for column in age(rng, columns, ends[1], lambda kind: kind.narrower or kind)}
    # Two columns swap names later, and one that is dropped lends its name to a new one.
    first = [Column({"c0": "id", "id": "c0"}.get(name, name), old.kind, old.values) for name, old in oldest.items()]
    dropped = [Column(each.name, kinds.Integer(32), [7] * ends[1]) for each in columns if each.name not in oldest]
    modes = ["none", "counts", "truncate(2)", "truncate(16)", "truncate(16)", "full", "full"]
    properties = {
        "write.metadata.metrics.default": rng.choice(modes),
        "write.metadata.metrics.column.c1": rng.choice(modes),
        "write.parquet.row-group-limit": rng.choice(["40", "1000"]),
        "write.parquet.compression-codec": rng.choice(["zstd", "snappy", "gzip"]),
        "format-version": rng.choice(["1", "2", "2"]),
    }
    rows = table_of(first + dropped)
    table = warehouse.create(name, rows[:0], properties=properties)
    if rng.random() < 0.7:
        partition(rng, table, first)
    table.append(rows)
    for old, new in [("id", "swapped"), ("c0", "id"), ("swapped", "c0")]:
        table.update_schema().rename_column(old, new).commit()
    with table.update_schema() as schema:
        for column in dropped:
            schema.delete_column(column.name)
        for column in columns:
            if oldest.get(column.name, column).kind is not column.kind:
                schema.update_column(column.name, promoted(column.kind))
    table.update_schema().union_by_name(table_of(sliced(columns, slice(0))).schema).commit()
    for rows in itertools.starmap(slice, itertools.pairwise(ends[1:])):
        partition(rng, table, sliced(columns, rows))
        table.append(table_of(sliced(columns, rows)))
    return columns, name


WRITERS = {"pyarrow": by_pyarrow, "duckdb": by_duckdb, "hive": in_hive_folders, "iceberg": by_pyiceberg}
