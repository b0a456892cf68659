"""Statements that change rows. Each method gives the SQL and the rows that it should leave."""

from datetime import date, datetime

from pyiceberg import types
from pyiceberg.transforms import parse_transform

from tests.integration.write_model.model import Row
from tests.integration.write_model.values import ALWAYS, Expression, compare, connect, constant, literal, reference

_ICEBERG_TYPES = {
    "INT": types.IntegerType(),
    "BIGINT": types.LongType(),
    "DECIMAL(9, 2)": types.DecimalType(9, 2),
    "DECIMAL(20, 2)": types.DecimalType(20, 2),
    "STRING": types.StringType(),
    "DATE": types.DateType(),
    "TIMESTAMP": types.TimestampType(),
}


def _partition_value(transform, column, value):
    if transform == "identity" or value is None:
        return value
    parse = {"DATE": date.fromisoformat, "TIMESTAMP": datetime.fromisoformat}.get(column.kind, lambda same: same)
    return parse_transform(transform).transform(_ICEBERG_TYPES[column.kind])(parse(value))


def _values(rows, columns):
    return "VALUES " + ", ".join(f"({', '.join(literal(row.get(c), c.kind) for c in columns)})" for row in rows)


def _names(columns):
    return ", ".join(column.name for column in columns)


def _set(assignments):
    return "SET " + ", ".join(f"{column.name} = {value.sql}" for column, value in assignments.items())


class RowChanges:
    """For one statement on one branch. Unless `is_portable`, it may use what Spark lacks."""

    def __init__(self, draw, model, branch, is_portable=False):
        self.draw, self.chance, self.model, self.is_portable = draw, draw.chance, model, is_portable
        self.columns, self.key, self.rows = model.columns, model.columns[0], model.rows(branch)
        self.deciding_condition = None  # of a DELETE or an UPDATE
        self.table = "t" if branch == "main" else f"t FOR VERSION AS OF '{branch}'"

    def _new_rows(self, keys=None, fixed=None):
        """Some columns hold one value throughout, so that a condition can cover a whole file."""
        keys = keys or self.draw.new_keys(self.chance.choice([1, 2, 5, 12, 12, 30, 70]))
        alike = {column.field: self.draw.value(column) for column in self.columns[1:] if self.chance.random() < 0.3}
        return [
            Row({c.field: self.draw.value(c) for c in self.columns} | alike | (fixed or {}) | {0: key}) for key in keys
        ]

    def _condition(self):
        condition = self.draw.condition(self.columns)
        if self.chance.random() < 0.85:
            return condition
        inner = self.draw.condition(self.columns, "u")
        keys = {row.key + 1 for row in self.rows if inner.evaluate({"u": row})}
        sql = f"t.{self.key.name} IN (SELECT u.{self.key.name} + 1 FROM {self.table} AS u WHERE {inner.sql})"
        return connect("AND", Expression(sql, lambda rows: rows["t"].key in keys), condition)

    def _without(self, condition):
        return [row for row in self.rows if not condition.evaluate({"t": row})]

    def insert(self):
        listed = [self.key, *(c for c in self.columns[1:] if self.is_portable or self.chance.random() < 0.9)]
        self.chance.shuffle(listed)
        rows = self._new_rows(fixed={column.field: column.default for column in self.columns if column not in listed})
        return f"INSERT INTO {self.table} ({_names(listed)}) {_values(rows, listed)}", [*self.rows, *rows]

    def insert_many(self):
        """More than a batch."""
        keys = self.draw.new_keys(2500)
        cycles = {c: [self.draw.value(c) for _ in range(self.chance.randint(1, 3))] for c in self.columns[1:]}
        cases = [
            " ".join(f"WHEN n % {len(cycle)} = {at} THEN {literal(value, c.kind)}" for at, value in enumerate(cycle))
            for c, cycle in cycles.items()
        ]
        rows = [Row({0: key} | {c.field: cycle[key % len(cycle)] for c, cycle in cycles.items()}) for key in keys]
        query = f"SELECT n, CASE {' END, CASE '.join(cases)} END FROM generate_series({keys[0]}, {keys[-1]}) AS g(n)"
        return f"INSERT INTO {self.table} {query}", [*self.rows, *rows]

    def insert_from_itself(self):
        condition = self.draw.condition(self.columns)
        chosen = sorted((row for row in self.rows if condition.evaluate({"t": row})), key=lambda row: row.key)[:40]
        keys = self.draw.new_keys(len(chosen))
        query = (
            f"SELECT {keys.start - 1} + row_number() OVER (ORDER BY t.{self.key.name}), {_names(self.columns[1:])} "
            f"FROM {self.table} AS t WHERE {condition.sql} ORDER BY 1 LIMIT 40"
        )
        copies = [Row(row.values | {0: key}) for row, key in zip(chosen, keys, strict=True)]
        return f"INSERT INTO {self.table} {query}", [*self.rows, *copies]

    def overwrite(self):
        rows = self._new_rows()
        return f"INSERT OVERWRITE {self.table} {_values(rows, self.columns)}", rows

    def overwrite_from_itself(self):
        condition = self.draw.condition(self.columns)
        rows = [Row(row.values) for row in self.rows if condition.evaluate({"t": row})]
        return f"INSERT OVERWRITE {self.table} SELECT * FROM {self.table} AS t WHERE {condition.sql}", rows

    def overwrite_where(self):
        condition, rows = self.draw.condition(self.columns), self._new_rows()
        sql = f"INSERT OVERWRITE {self.table} WHERE {condition.sql} {_values(rows, self.columns)}"
        return sql, [*self._without(condition), *rows]

    def overwrite_static(self):
        sources = [self.model.column(field) for _, field in self.model.partitioning if field != 0]
        if not sources:
            return self.overwrite_where()
        column = self.chance.choice(sources)
        value = self.draw.value(column)
        rows = self._new_rows(fixed={column.field: value})
        others = [other for other in self.columns if other != column]
        sql = f"INSERT OVERWRITE {self.table} PARTITION ({column.name} = {literal(value, column.kind)}) "
        return sql + _values(rows, others), [*(row for row in self.rows if row.get(column) != value), *rows]

    def overwrite_dynamic(self):
        fields = [(transform, self.model.column(field)) for transform, field in self.model.partitioning]

        def partition(row):
            return tuple(_partition_value(transform, column, row.get(column)) for transform, column in fields)

        rows = self._new_rows(self.draw.new_keys(self.chance.randint(1, 4)))
        replaced = {partition(row) for row in rows}
        sql = f"INSERT OVERWRITE {self.table} PARTITION ({fields[0][1].name}) ({_names(self.columns)}) "
        return sql + _values(rows, self.columns), [*(row for row in self.rows if partition(row) not in replaced), *rows]

    def truncate(self):
        return ("TRUNCATE TABLE t" if self.table == "t" else f"DELETE FROM {self.table}"), []

    def delete(self):
        condition = self._condition()
        if len(self._without(condition)) < len(self.rows) / 2:  # or the table would seldom grow
            condition = connect("AND", condition, self._condition())
        self.deciding_condition = condition
        return f"DELETE FROM {self.table} AS t WHERE {condition.sql}", self._without(condition)

    def delete_using(self):
        """A key may come twice."""
        keys = [self.draw.value(self.key) for _ in range(8)]
        source = "VALUES " + ", ".join(f"({literal(key, 'INT')})" for key in keys + keys[:2])
        sql = f"DELETE FROM {self.table} AS t USING ({source}) AS s(wanted) WHERE t.{self.key.name} = s.wanted"
        return sql, [row for row in self.rows if row.key not in keys]

    def update(self):
        condition = self.deciding_condition = self._condition() if self.chance.random() < 0.9 else ALWAYS
        assignments = self.draw.assignments(self.columns)
        rows = [row.updated(assignments, {"t": row}) if condition.evaluate({"t": row}) else row for row in self.rows]
        return f"UPDATE {self.table} AS t {_set(assignments)} WHERE {condition.sql}", rows

    def _merge_action(self, aliases):
        """Its SQL, and a function from the joined rows to the row that takes their place, or None."""
        whole = {column: reference("s", column) for column in self.columns}
        form = self.chance.choice(["all", "some", "some", "delete", *([] if self.is_portable else ["nothing"])])
        if form == "nothing":
            return "DO NOTHING", lambda rows: rows.get("t")
        if aliases == "s":
            values = whole | (self.draw.assignments(self.columns, "s") if form == "some" else {})
            listed = f"({_names(values)}) VALUES ({', '.join(value.sql for value in values.values())})"
            return f"INSERT {'*' if form == 'all' else listed}", lambda rows: Row({}).updated(values, rows)
        if form == "delete":
            return "DELETE", lambda _: None
        if form == "all" and aliases == "ts":
            return "UPDATE SET *", lambda rows: rows["t"].updated(whole, rows)
        assignments = self.draw.assignments(self.columns, aliases)
        return f"UPDATE {_set(assignments)}", lambda rows: rows["t"].updated(assignments, rows)

    def _merge_clauses(self):
        kinds = {"ts": "MATCHED", "s": "NOT MATCHED", "t": "NOT MATCHED BY SOURCE"}
        counts = {
            "ts": self.chance.randint(0, 3),
            "s": self.chance.randint(0, 2),
            "t": self.chance.choice([0, 0, 1, 2]),
        }
        counts["ts"] += not any(counts.values())
        texts, clauses = [], {aliases: [] for aliases in kinds}
        for aliases, count in counts.items():
            for number in range(1, count + 1):
                takes_the_rest = number == count and aliases != "t" and self.chance.random() < 0.6
                condition = ALWAYS if takes_the_rest else self.draw.condition(self.columns, aliases)
                sql, act = self._merge_action(aliases)
                texts.append(f"WHEN {kinds[aliases]} {'' if takes_the_rest else 'AND ' + condition.sql} THEN {sql}")
                clauses[aliases].append((condition, act))
        return " ".join(texts), clauses

    def merge(self):
        text, clauses = self._merge_clauses()
        narrowing = self.draw.condition(self.columns) if self.chance.random() < 0.3 else ALWAYS
        unmatchable = {row.key for row in self._without(narrowing)}
        keys = {self.draw.value(self.key, 0) for _ in range(self.chance.choice([2, 10, 40]))}
        keys |= set(self.draw.new_keys(self.chance.randint(2, 6)))
        source = {row.key: row for row in self._new_rows(sorted(keys - unmatchable if clauses["s"] else keys))}
        on = connect("AND", compare("=", reference("t", self.key), reference("s", self.key)), narrowing)
        using = f"(SELECT * FROM ({_values(source.values(), self.columns)}) AS v({_names(self.columns)}))"
        joined = [
            {"t": row, "s": source.pop(row.key)} if row.key in source and row.key not in unmatchable else {"t": row}
            for row in self.rows
        ]
        results = [
            next((act(rows) for test, act in clauses["".join(rows)] if test.evaluate(rows)), rows.get("t"))
            for rows in joined + [{"s": row} for row in source.values()]
        ]
        return f"MERGE INTO {self.table} AS t USING {using} AS s ON {on.sql} {text}", [row for row in results if row]

    def failure(self):
        """A statement that fails late, once it may have written files, and its SQLSTATE."""
        key, other = self.key.name, self.columns[1]
        rows = self._new_rows()
        nameless = _values([*rows, Row({0: None})], self.columns)
        choices = [
            (f"INSERT INTO {self.table} {nameless}", "23502"),
            (f"INSERT OVERWRITE {self.table} {nameless}", "23502"),
            (f"INSERT INTO {self.table} ({key}) SELECT 1 / (300 - n) FROM generate_series(1, 300) AS g(n)", "22012"),
        ]
        if self.rows:
            last = self.rows[-1].key
            emptied = f"UPDATE SET {other.name} = {constant(None, other.kind).sql}"
            twice = f"(VALUES ({last}), ({last})) AS s(wanted) ON t.{key} = s.wanted"
            choices += [
                (f"UPDATE {self.table} SET {key} = nullif({key}, {last})", "23502"),
                (f"DELETE FROM {self.table} WHERE 1 / ({key} - {last}) = 0", "22012"),
                (f"MERGE INTO {self.table} AS t USING {twice} WHEN MATCHED THEN {emptied}", "21000"),
                (
                    f"INSERT OVERWRITE {self.table} WHERE 1 / ({key} - {last}) = 0 {_values(rows, self.columns)}",
                    "22012",
                ),
            ]
        return self.chance.choice(choices)
