"""Tables that Skua has changed at random: appends, deletes of every kind, new columns and partitioning, and indexes."""

import json
import sqlite3
from contextlib import closing

import fastavro
import pyarrow.parquet as pq
from pyiceberg.types import LongType, NestedField

from harness.delete_tables import DeleteTable
from tests.integration import random_columns as kinds
from tests.integration.random_columns import Column
from tests.integration.random_writers import random_columns, table_of, transforms_of
from tests.support import quote_text
from tests.support.stored_table import StoredTable, local

INDEX_KINDS = ["bloom-filter", "bitmap", "range-bitmap"]
GROUPS = 7
# A scan of fewer rows runs on one thread.
SMALL_ROWS, LARGE_ROWS = 3000, 80_000


def properties_sql(properties):
    return "(" + ", ".join(f"'{name}' = '{value}'" for name, value in properties.items()) + ")"


def add_indexes(rng, skua, name, columns):
    """Defines indexes of each kind, mostly on different columns. Gives the kinds that each column has."""
    names = [part.name for column in columns for part in column.parts() if not part.kind.children]
    names = [each for each in names if "[" not in each]
    indexed = {each: {INDEX_KINDS[at % 3]} for at, each in enumerate(rng.sample(names, min(len(names), 6)))}
    rng.choice(list(indexed.values())).add(rng.choice(INDEX_KINDS))
    properties = {
        f"file-index.{kind}.columns": ",".join(each for each in indexed if kind in indexed[each])
        for kind in set().union(*indexed.values())
    }
    properties["file-index.in-manifest-threshold"] = rng.choice(["0", "500 B", "1 MB"])
    skua.execute(f"ALTER TABLE {name} SET TBLPROPERTIES {properties_sql(properties)}")
    return indexed


def commit_equality_deletes(warehouse, name, key, values):
    """Skua writes none, so this adds the snapshot itself. The table's first spec must be unpartitioned."""
    stored = StoredTable(warehouse, name)
    metadata = stored.metadata()
    parent = next(each for each in metadata["snapshots"] if each["snapshot-id"] == metadata["current-snapshot-id"])
    number = metadata["last-sequence-number"] + 1
    written = DeleteTable(local(metadata["location"]) / f"keys{number}", key)
    written.sequence_number = number - 1
    written.commit(written.keys({key.name: values}), min_sequence_number=number)
    with local(parent["manifest-list"]).open("rb") as file:
        schema = json.loads(fastavro.reader(file).metadata["avro.schema"])
    added = {field["name"]: written.manifests[0].get(field["name"]) for field in schema["fields"]}
    with (written.folder / "list.avro").open("wb") as file:
        fastavro.writer(file, schema, [added, *stored.manifests(parent)])
    snapshot = parent | {
        "snapshot-id": number,
        "parent-snapshot-id": parent["snapshot-id"],
        "sequence-number": number,
        "manifest-list": str(written.folder / "list.avro"),
        "summary": {"operation": "delete"},
    }
    metadata["snapshots"].append(snapshot)
    metadata["refs"]["main"]["snapshot-id"] = number
    path = written.folder / f"{number:05}-keys.metadata.json"
    path.write_text(json.dumps(metadata | {"current-snapshot-id": number, "last-sequence-number": number}))
    with closing(sqlite3.connect(warehouse / "catalog.db")) as catalog, catalog:
        catalog.execute("UPDATE iceberg_tables SET metadata_location = ? WHERE table_name = ?", (str(path), name))


class History:
    """`columns` are those that the table has now, with the values that were ever offered to it."""

    def __init__(self, rng, skua, warehouse, name, is_large, location=None):
        self.rng, self.skua, self.warehouse, self.name = rng, skua, warehouse, name
        self.row_count = LARGE_ROWS if is_large else SMALL_ROWS
        [ids, *others] = random_columns(rng, "iceberg", self.row_count)
        groups = Column("g", kinds.Integer(64), [rng.randrange(GROUPS) for _ in ids.values])
        self.source = warehouse.parent / f"{name}.parquet"
        pq.write_table(table_of([ids, groups, *others]), self.source)
        self.columns, self.unused = [ids, groups, *others[:-2]], others[-2:]
        self.next_id, self.indexed, self.is_local = 0, {}, not location
        self.version = rng.choice([2, 3])
        properties = {
            "format-version": self.version,
            "metadata.stats-mode": rng.choice(["counts", "truncate(2)", "truncate(16)", "truncate(16)", "full"]),
            "fields.c0.stats-mode": rng.choice(["none", "counts", "full"]),
            "write.parquet.row-group-limit": self.row_count // rng.choice([1, 30, 100]),
            "write.parquet.page-row-limit": rng.choice([20, 500]),
            "write.delete.mode": "merge-on-read",
            "write.update.mode": rng.choice(["copy-on-write", "merge-on-read"]),
        }
        clauses = f"TBLPROPERTIES {properties_sql(properties)}" + (f" LOCATION '{location}'" if location else "")
        skua.execute(f"CREATE TABLE {name} {clauses} AS {self.select()} WITH NO DATA")
        for step in [self.partition, self.append, self.append, self.index, self.append]:
            step()

    def select(self):
        return f"SELECT {', '.join(column.name for column in self.columns)} FROM {quote_text(str(self.source))}"

    def alter(self, action):
        self.skua.execute(f"ALTER TABLE {self.name} {action}")

    def some_rows(self):
        rng = self.rng
        first = rng.choice([0, rng.randrange(self.next_id), self.next_id - 20])
        near = f"id BETWEEN {first} AND {first + rng.choice([0, 20, self.row_count // 40])}"
        return rng.choice([near, near, f"{near} AND id % 3 > 0", f"g = {rng.randrange(GROUPS)} AND id % 5 = 0"])

    def append(self):
        first = self.next_id
        self.next_id += min(self.row_count - first, self.row_count // self.rng.choice([4, 4, 5]))
        middle = self.rng.randint(first, self.next_id)
        for low, high in self.rng.sample([(first, middle), (middle, self.next_id)], 2):
            self.skua.execute(f"INSERT INTO {self.name} BY NAME {self.select()} WHERE id >= {low} AND id < {high}")

    def partition(self):
        choices = [(each.name, transform) for each in self.columns[2:] for transform in transforms_of(each)]
        column, transform = self.rng.choice(choices) if choices and self.rng.random() < 0.5 else ("g", "identity")
        function, _, size = transform.rstrip("]").partition("[")
        field = column if function == "identity" else f"{function}({f'{size}, ' if size else ''}{column})"
        self.alter(f"SET PARTITIONED BY ({field})")

    def index(self):
        if not self.indexed:
            self.indexed = add_indexes(self.rng, self.skua, self.name, self.columns)
        if self.rng.random() < 0.75:
            self.skua.execute(f"CALL sys.rewrite_file_index('{self.name}')")

    def delete(self):
        self.skua.execute(f"DELETE FROM {self.name} WHERE {self.some_rows()}")

    def update(self):
        self.skua.execute(f"UPDATE {self.name} SET g = {self.rng.choice(['NULL', 'g + 1'])} WHERE {self.some_rows()}")

    def delete_by_key(self):
        ids = [0, self.next_id - 1, *self.rng.sample(range(self.next_id), 30)]
        key, values = self.rng.choice([(NestedField(1, "id", LongType()), ids), (NestedField(2, "g", LongType()), [0])])
        commit_equality_deletes(self.warehouse, self.name, key, values)

    def add_column(self):
        if not self.unused:
            return
        self.columns.append(column := self.unused.pop())
        [kind] = self.skua.execute(f"SELECT {column.name} FROM {quote_text(str(self.source))} LIMIT 0").types
        has_default = self.version == 3 and isinstance(column.kind, kinds.Integer | kinds.Text)
        default = f"DEFAULT {quote_text(str(column.kind.value(self.rng)))}" if has_default else ""
        self.alter(f"ADD COLUMN {column.name} {kind} {default}")
        self.append()

    def widen(self):
        for column in self.columns:
            if isinstance(column.kind, kinds.Fixed):
                self.alter(f"ALTER COLUMN {column.name} TYPE DECIMAL(38, {column.kind.scale})")
            elif isinstance(column.kind, kinds.Integer | kinds.Float):
                kind = "BIGINT" if isinstance(column.kind, kinds.Integer) else "DOUBLE"
                self.alter(f"ALTER COLUMN {column.name} TYPE {kind}")

    def compact(self):
        self.skua.execute(f"CALL sys.compact('{self.name}', where => 'g < 2')")

    def change(self):
        """Gives the name of what it did."""
        rare = [self.partition, self.update, self.add_column, self.widen, self.compact]
        rare += [self.delete_by_key] * self.is_local
        step = self.rng.choice([self.append, self.index, self.delete, self.delete, *rare])
        step()
        return step.__name__
