"""Statements that define the table. Each action of ALTER TABLE changes the model and gives its SQL, or gives None."""

import itertools
from dataclasses import replace

from tests.integration.write_model.model import Model
from tests.integration.write_model.values import NAN, POOLS, WIDER, Column, literal

_MODES = ["copy-on-write", "merge-on-read", "merge-on-read"]
_PROPERTIES = {
    "write.delete.mode": _MODES,
    "write.update.mode": _MODES,
    "write.merge.mode": _MODES,
    "write.delete.granularity": ["file", "partition"],
    "write.merge.isolation-level": ["serializable", "snapshot"],
    "commit.manifest.min-count-to-merge": [2, 3, 5, 100],
    "commit.manifest.target-size-bytes": [5000, 60000, 8 << 20],
    "write.target-file-size-bytes": [1500, 4000, 1 << 27],
    "write.parquet.row-group-size-bytes": [200, 1 << 27],
    "write.parquet.page-row-limit": [4, 20000],
    "write.metadata.metrics.default": ["none", "counts", "truncate(2)", "truncate(16)", "full"],
    "write.metadata.previous-versions-max": [2, 100],
    "write.metadata.delete-after-commit.enabled": ["true", "false"],
}


def _transforms(column):
    if column.field == 0:
        return ["bucket[3]", "truncate[100]"]
    return {
        "INT": ["identity", "bucket[2]", "truncate[10]"],
        "BIGINT": ["identity", "bucket[2]", "truncate[10]"],
        "STRING": ["identity", "bucket[2]", "truncate[1]"],
        "DATE": ["identity", "year", "month", "bucket[2]"],
        "TIMESTAMP": ["identity", "year", "day", "hour"],
        "DECIMAL(9, 2)": ["identity", "bucket[2]", "truncate[100]"],
    }.get(column.kind, ["identity"])


def _field_sql(transform, column):
    name, _, width = transform.rstrip("]").partition("[")
    return column.name if name == "identity" else f"{name}({width + ', ' if width else ''}{column.name})"


class Definitions:
    def __init__(self, draw):
        self.draw, self.chance = draw, draw.chance
        self._numbers = itertools.count(1)
        self._free_names = []
        self.partition_sources = set()  # of any spec so far

    def create(self):
        columns = (Column(0, "id", self.chance.choice(["INT", "BIGINT"])), *(self._new_column() for _ in range(4)))
        model = Model(columns, self.chance.choice([1, 2, 2, 3]))
        listed = ", ".join(f"{c.name} {c.kind}{' NOT NULL' * (c.field == 0)}" for c in columns)
        fields = self._choose_partitioning(model)
        properties = f"'format-version' = '{model.version}', {self._choose_properties(len(_PROPERTIES))}"
        return f"CREATE TABLE t ({listed}) {fields and 'PARTITIONED BY ' + fields} TBLPROPERTIES ({properties})", model

    def _new_name(self, model=None):
        """A name that another column has had must not bring back that column's values."""
        taken = [column.name for column in model.columns] if model else []
        name = self._free_names.pop() if self._free_names else None
        return name if name and name not in taken else f"c{next(self._numbers)}"

    def _new_column(self, model=None):
        return Column(next(self._numbers), self._new_name(model), self.chance.choice([*POOLS, *WIDER]))

    def _choose_properties(self, count):
        names = self.chance.sample(list(_PROPERTIES), count)
        return ", ".join(f"'{name}' = '{self.chance.choice(_PROPERTIES[name])}'" for name in names)

    def _choose_fields(self, model):
        scalars = [column for column in model.columns if column.is_scalar]
        chosen = self.chance.sample(scalars, min(len(scalars), self.chance.choice([0, 1, 1, 2])))
        return [(self.chance.choice(_transforms(column)), column) for column in chosen]

    def _choose_partitioning(self, model):
        fields = self._choose_fields(model)
        model.partitioning = tuple((transform, column.field) for transform, column in fields)
        sources = {column.field for _, column in fields}
        self.partition_sources |= sources
        if model.version == 1:
            model.voided_fields |= sources
        return f"({', '.join(_field_sql(*field) for field in fields)})" if fields else ""

    def _give_up_name(self, column):
        if column.field not in self.partition_sources:  # a partition field keeps its name
            self._free_names.append(column.name)

    def add_column(self, model):
        if len(model.columns) >= 8:
            return None
        column = self._new_column(model)
        default = self.draw.value(column, 0.4) if model.version >= 3 and column.is_scalar else None
        column = replace(column, default=None if default == NAN else default)
        position = self.chance.randint(1, len(model.columns))
        place = f"AFTER {model.columns[position - 1].name}"
        model.columns = (*model.columns[:position], column, *model.columns[position:])
        clause = "" if column.default is None else f"DEFAULT {literal(column.default, column.kind)}"
        return f"ADD COLUMN {column.name} {column.kind} {clause} {place}"

    def drop_column(self, model):
        used = {field for _, field in model.partitioning} | model.sorted_fields | model.voided_fields
        column = self.chance.choice(model.columns[1:])
        if column.field in used or len(model.columns) <= 3:
            return None
        model.columns = tuple(other for other in model.columns if other != column)
        self._give_up_name(column)
        return f"DROP COLUMN {column.name}"

    def rename_column(self, model):
        column, name = self.chance.choice(model.columns), self._new_name(model)
        model.columns = tuple(replace(other, name=name) if other == column else other for other in model.columns)
        self._give_up_name(column)
        return f"RENAME COLUMN {column.name} TO {name}"

    def widen_column(self, model):
        narrow = [column for column in model.columns if column.kind in WIDER]
        if not narrow:
            return None
        column = self.chance.choice(narrow)
        kind = WIDER[column.kind]
        model.columns = tuple(replace(other, kind=kind) if other == column else other for other in model.columns)
        return f"ALTER COLUMN {column.name} TYPE {kind}"

    def set_partitioning(self, model):
        fields = self._choose_partitioning(model)
        return f"SET PARTITIONED BY {fields}" if fields else "RESET PARTITIONED BY"

    def set_order(self, model):
        fields = self._choose_fields(model)
        model.sorted_fields = frozenset(column.field for _, column in fields)
        keys = [f"{_field_sql(*field)} {self.chance.choice(['ASC', 'DESC', 'ASC NULLS LAST'])}" for field in fields]
        return f"SET SORTED BY ({', '.join(keys)})" if keys else "RESET SORTED BY"

    def set_properties(self, _):
        return f"SET TBLPROPERTIES ({self._choose_properties(4)})"

    def upgrade(self, model):
        if model.version == 3:
            return None
        model.version = self.chance.choice([model.version + 1, model.version + 1, 3])
        return f"SET TBLPROPERTIES ('format-version' = '{model.version}')"

    def set_ref(self, model):
        if not model.snapshots:
            return None
        kind, refs = self.chance.choice([("BRANCH", model.branches), ("TAG", model.tags)])
        name = f"{kind.lower()}_{self.chance.randint(1, 2)}"
        refs[name] = self.chance.choice(list(model.snapshots.values())[-4:])
        return f"CREATE OR REPLACE {kind} {name} AS OF VERSION {refs[name].id}"

    def drop_ref(self, model):
        names = [name for name in model.refs() if name != "main"]
        if not names:
            return None
        name = self.chance.choice(names)
        kind, refs = ("TAG", model.tags) if name in model.tags else ("BRANCH", model.branches)
        del refs[name]
        return f"DROP {kind} {name}"
