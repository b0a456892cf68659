"""Seeded random queries over the tables of random_tables.py: joins of every kind, subqueries, aggregates and NULLs.

Every query has one right answer, and raises no error.
"""

import random
from dataclasses import dataclass, field

from harness.answers import UNORDERED, Order
from tests.integration.random_tables import STAR_TABLE_ROWS

NUMBER_COLUMNS = ("k", "a", "b")
COMPARISONS = ("=", "=", "<>", "<", "<=", ">", ">=")
JOINS = ("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
STORED_SOURCES = ("t0", "t1", *["t2", "t3", "t4", "t5"] * 4, *["v1", "v2"] * 2)
BY_ALL_COLUMNS = Order(keys=(0, 1, 2, 3))


@dataclass
class Scope:
    """The names of the relations that an expression may read. Each has the columns of the tables."""

    own: list
    outer: list = field(default_factory=list)

    @property
    def visible(self):
        return self.own + self.outer


class QueryWriter:
    """Any shape of query, over `small_tables`."""

    def __init__(self, seed, flavour):
        self.rng = random.Random(seed)
        self.flavour = flavour
        self.alias_count = 0
        self.sources = list(STORED_SOURCES)
        self.recent_sources = []

    def chance(self, probability):
        return self.rng.random() < probability

    def either(self, *writers):
        return self.rng.choice(writers)()

    def new_alias(self):
        self.alias_count += 1
        return f"r{self.alias_count}"

    # Expressions

    def column(self, relations):
        return f"{self.rng.choice(relations)}.{self.rng.choice(NUMBER_COLUMNS)}"

    def relations_to_read(self, scope):
        return scope.outer if scope.outer and self.chance(0.15) else scope.own

    def constant(self):
        return str(self.rng.randrange(8))

    def number(self, scope, depth):
        column = self.column(self.relations_to_read(scope))
        if self.chance(0.7):
            return column
        if depth > 0 and self.chance(0.4):
            return self.scalar_subquery(scope, depth - 1)
        return self.either(
            lambda: f"({column} {self.rng.choice('+-')} {self.number(scope, 0)})",
            lambda: f"coalesce({column}, {self.constant()})",
            lambda: f"nullif({column}, {self.constant()})",
            lambda: f"({column} % 3)",
            lambda: self.rng.choice((f"({self.constant()} + 0)", "CAST(NULL AS INT)")),
            lambda: f"CAST({self.condition(scope, depth)} AS INT)",
            lambda: f"CASE WHEN {column} <> 0 THEN 12 // {column} END",
            lambda: f"CASE WHEN {self.condition(scope, depth)} THEN {column} ELSE {self.constant()} END",
        )

    def text(self, scope):
        return f"{self.rng.choice(self.relations_to_read(scope))}.s"

    def simple_condition(self, scope, depth):
        number = self.number(scope, depth)
        comparison = self.rng.choice(COMPARISONS)
        negation = self.rng.choice(("", "NOT "))
        return self.either(
            lambda: f"{number} {comparison} {self.constant()}",
            lambda: f"{number} {self.rng.choice(('<', '>', '<>'))} {self.constant()}",
            lambda: f"{number} {comparison} {self.number(scope, depth)}",
            lambda: f"{number} IS {negation}NULL",
            lambda: f"{number} IS {negation}DISTINCT FROM {self.number(scope, 0)}",
            lambda: f"{number} {negation}IN ({self.constant()}, {self.constant()}, {self.rng.choice(('1', 'NULL'))})",
            lambda: f"{self.text(scope)} {comparison} {self.rng.choice((self.text(scope), self.flavour.literal))}",
            lambda: f"{self.text(scope)} {negation}LIKE 'a%'" if self.flavour.is_text else f"{number} BETWEEN 1 AND 4",
            lambda: self.guarded_division(self.column(self.relations_to_read(scope)), f"{comparison} {number}"),
            lambda: self.guarded_division(f"({self.column(scope.own)} - {self.column(scope.visible)})", "> 2"),
        )

    def guarded_division(self, column, test):
        """It fails if a pass lets the second conjunct see a row that the first one drops."""
        return f"{column} <> 0 AND 12 // {column} {test}"

    def condition(self, scope, depth):
        if depth > 0 and self.chance(0.4):
            return self.subquery_condition(scope, depth - 1)
        if self.chance(0.04):
            return self.rng.choice(("(1 = 1)", "(1 = 0)", "(1 = NULL)"))
        if self.chance(0.75):
            return f"({self.simple_condition(scope, depth)})"
        a, b, c = self.condition(scope, depth), self.condition(scope, 0), self.condition(scope, 0)
        return self.rng.choice(
            (
                f"({a} OR {b})",
                f"(NOT {a})",
                f"({a} AND {b} OR {c})",
                f"({b} AND {a} OR {b} AND {c})",
                f"({a} IS NOT TRUE)",
            )
        )

    def link(self, left, right):
        """Mostly an equality between two groups of relations."""
        if self.chance(0.1):
            return f"{self.rng.choice(left)}.s = {self.rng.choice(right)}.s"
        if self.chance(0.1):
            return f"{self.number(Scope(left), 0)} = {self.number(Scope(right), 0)}"
        if self.chance(0.05):
            return self.guarded_division(self.column(left), f"= {self.column(right)}")
        operator = "=" if self.chance(0.8) else self.rng.choice(("<", "<>", "IS NOT DISTINCT FROM"))
        return f"({self.column(left)} {operator} {self.column(right)})"

    def aggregate(self, scope, depth=0):
        # An argument with outer columns alone would make it the outer query's aggregate.
        argument = (
            f"{self.column(scope.own)} + {self.number(scope, depth)}" if self.chance(0.2) else self.column(scope.own)
        )
        return self.rng.choice(
            (
                "count(*)",
                f"count({argument})",
                f"count(DISTINCT {argument})",
                f"CAST(sum({self.rng.choice(('', '', 'DISTINCT '))}{argument}) AS BIGINT)",
                f"min({argument})",
                f"max({argument})",
            )
        )

    # Subqueries

    def subquery_body(self, scope, depth):
        return self.body(scope.visible if self.chance(0.8) else [], depth, self.rng.choice((1, 1, 1, 2)))

    def dividing_subquery(self, scope, depth):
        """It fails if it is evaluated for an outer row, or on an inner one, that the query does not ask about."""
        outer, alias = self.column(scope.own), self.new_alias()
        rows = f"FROM {self.source([], depth)} AS {alias} WHERE {alias}.a"
        return self.rng.choice(
            (
                f"CASE WHEN {outer} <> 0 THEN (SELECT max(12 // {outer} + {alias}.b) {rows} < 4) END",
                f"CASE WHEN {outer} <> 0 THEN (SELECT max(12 // {alias}.a) {rows} = {outer}) END",
                f"(SELECT 12 // max({alias}.a) {rows} = nullif({outer}, 0))",
                f"(SELECT min(12 // {alias}.a) {rows} > abs({outer}))",
                f"CAST({self.column(scope.own)} IN (SELECT 12 // {alias}.a {rows} > abs({outer})) AS INT)",
            )
        )

    def scalar_subquery(self, scope, depth):
        if self.chance(0.15):
            return self.dividing_subquery(scope, depth)
        if self.chance(0.1):
            where = f" WHERE {self.condition(scope, depth)}" if self.chance(0.5) else ""
            return f"(SELECT {self.number(scope, depth)}{where})"
        if self.chance(0.15):
            inner = Scope([self.new_alias()], scope.visible)
            lookup = (
                f"{self.rng.choice(STORED_SOURCES)} AS {inner.own[0]} WHERE {inner.own[0]}.k = {self.number(scope, 0)}"
            )
            return f"(SELECT {self.number(inner, depth)} FROM {lookup})"
        body, inner = self.subquery_body(scope, depth)
        if self.chance(0.2):
            return f"(SELECT {self.column(inner.own)} AS v {body} ORDER BY v NULLS LAST LIMIT 1)"
        having = f" HAVING count(*) {self.rng.choice(COMPARISONS)} 1" if self.chance(0.15) else ""
        return f"(SELECT {self.aggregate(inner)}{self.rng.choice(('', '', ' + 1'))} {body}{having})"

    def subquery_condition(self, scope, depth):
        negation = self.rng.choice(("", "NOT "))
        if self.chance(0.25):
            rows = f"SELECT a FROM ({self.select(scope.visible, depth, 1)}) AS {self.new_alias()}"
        else:
            body, inner = self.subquery_body(scope, depth)
            rows = f"SELECT {self.number(inner, 0)} {body}"
        tested = self.number(scope, 0)
        return self.either(
            lambda: f"({negation}EXISTS ({rows}))",
            lambda: f"({negation}EXISTS ({rows}))",
            lambda: f"({tested} {negation}IN ({rows}))",
            lambda: f"({tested} {self.rng.choice(COMPARISONS)} {self.rng.choice(('ANY', 'ALL'))} ({rows}))",
        )

    # Relations

    def source(self, outer, depth):
        """Earlier sources come back often, since the optimizer looks for repeated work."""
        if self.recent_sources and self.chance(0.25):
            return self.rng.choice(self.recent_sources)
        if depth > 0 and self.chance(0.25):
            text = f"({self.select(outer, depth - 1, self.rng.choice((1, 1, 2)))})"
        elif depth > 0 and self.chance(0.05):
            name = self.new_alias()
            twice = f"SELECT x.k, x.a, y.b, y.s FROM {name} AS x {self.rng.choice(JOINS)} {name} AS y ON x.a = y.k"
            text = f"(WITH {name} AS ({self.select(outer, depth - 1, 1)}) {twice})"
        elif outer and self.chance(0.05):
            rows = (f"({self.column(outer)}, {self.number(Scope(outer), 0)}, 1, {outer[0]}.s)" for _ in range(2))
            text = f"(SELECT * FROM (VALUES {', '.join(rows)}) AS listed(k, a, b, s))"
        else:
            text = self.rng.choice(self.sources)
        if not outer or not text.startswith("("):
            self.recent_sources.append(text)
        return text

    def join_tree(self, outer, depth, count):
        if count == 1:
            alias = self.new_alias()
            return f"{self.source(outer, depth)} AS {alias}", [alias]
        right_count = 1 if self.chance(0.7) else self.rng.randrange(1, count)
        left_text, left = self.join_tree(outer, depth, count - right_count)
        join = self.rng.choice(JOINS)
        if right_count == 1 and depth > 0 and self.chance(0.1):
            alias = self.new_alias()
            lateral = f"LATERAL ({self.select(left + outer, depth - 1, 1)}) AS {alias}"
            test = "true" if self.chance(0.7) else self.link(left, [alias])
            return f"{left_text} {self.rng.choice(('JOIN', 'LEFT JOIN'))} {lateral} ON {test}", [*left, alias]
        right_text, right = self.join_tree(outer, depth, right_count)
        scope = Scope(left + right, outer)
        on_depth = 0 if join == "FULL JOIN" else min(depth, 1)  # there a subquery may not use both sides
        conditions = [self.link(left, right) if count > 3 or self.chance(0.95) else self.condition(scope, 0)]
        while self.chance(0.3):
            conditions.append(self.link(left, right) if self.chance(0.4) else self.condition(scope, on_depth))
        right_text = right_text if right_count == 1 else f"({right_text})"
        return f"{left_text} {join} {right_text} ON {' AND '.join(conditions)}", left + right

    def body(self, outer, depth, relation_count):
        """FROM and WHERE, and the scope that they make."""
        listed = relation_count > 1 and self.chance(0.35)
        trees = [self.join_tree(outer, depth, size) for size in ([1] * relation_count if listed else [relation_count])]
        own = [alias for _, aliases in trees for alias in aliases]
        scope = Scope(own, outer)
        conditions = [
            self.link(own[:index], [own[index]]) for index in range(1, len(trees)) if index > 2 or self.chance(0.9)
        ]
        if outer and self.chance(0.85):
            conditions.append(self.link(own, outer))
        while self.chance(0.45):
            conditions.append(self.condition(scope, depth))
        self.rng.shuffle(conditions)
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        return f"FROM {', '.join(text for text, _ in trees)}{where}", scope

    def total_order(self):
        keys = (
            f"{place} {self.rng.choice(('ASC', 'DESC'))} NULLS {self.rng.choice(('FIRST', 'LAST'))}"
            for place in self.rng.sample(range(1, 5), 4)
        )
        return f"ORDER BY {', '.join(keys)}"

    def limit(self):
        return f"LIMIT {self.rng.randrange(6)} OFFSET {self.rng.randrange(2)}"

    def select(self, outer, depth, relation_count):
        """A query with the columns of the tables."""
        body, scope = self.body(outer, depth, relation_count)
        if self.chance(0.3):
            key, text = self.column(scope.own), f"min({self.rng.choice(scope.own)}.s)"
            key, grouping = (key, f" GROUP BY {key}") if self.chance(0.8) else (self.aggregate(scope), "")
            having = f" HAVING {self.aggregate(scope)} > {self.rng.randrange(3)}" if self.chance(0.25) else ""
            if grouping and self.chance(0.3):
                text = f"{self.rng.choice(scope.own)}.s"
                grouping += f", {text}"
            values = f"{key} AS k, {self.aggregate(scope, depth)} AS a, {self.aggregate(scope)} AS b, {text} AS s"
            return f"SELECT {values} {body}{grouping}{having}"
        values = ", ".join(f"{self.number(scope, depth)} AS {name}" for name in NUMBER_COLUMNS)
        query = f"SELECT {'DISTINCT ' if self.chance(0.15) else ''}{values}, {self.text(scope)} AS s {body}"
        if self.chance(0.1):
            return f"{query} {self.total_order()} {self.limit()}"
        if self.chance(0.03):
            return f"{query} {self.total_order()}"
        if self.chance(0.1):
            return f"{query} UNION ALL SELECT * FROM ({self.select(outer, 0, 1)}) AS {self.new_alias()}"
        return query

    def rows(self):
        prefix = ""
        if self.chance(0.2):
            prefix = f"WITH w AS {self.rng.choice(('', 'MATERIALIZED '))}({self.select([], 1, 2)}) "
            self.sources += ["w"] * 10
        depth = self.rng.choice((0, 1, 1, 2, 2, 3))
        return prefix + self.select([], depth, self.rng.randint(1, (7, 4, 3, 2)[depth]))

    def query(self):
        """The text, and the order that it promises."""
        rows = self.rows()
        if self.chance(0.8):
            return rows, UNORDERED
        limit = self.limit() if self.chance(0.5) else ""
        return f"SELECT * FROM ({rows}) AS everything {self.total_order()} {limit}", BY_ALL_COLUMNS


class StarQueryWriter(QueryWriter):
    """Queries over `star_tables`. They join along references only, so that no result explodes."""

    def selective_condition(self, alias, table):
        start = self.rng.randrange(STAR_TABLE_ROWS[table])
        return self.either(
            lambda: f"{alias}.k BETWEEN {start} AND {start + self.rng.randrange(8)}",
            lambda: f"{alias}.b = {self.constant()}",
            lambda: f"{alias}.k IN ({start}, {self.constant()})",
            lambda: self.condition(Scope([alias]), 0),
        )

    def comparison_with_peers(self, key):
        """A condition on `f` that reads the facts with the same part again."""
        peer = self.new_alias()
        peers = f"FROM facts AS {peer} WHERE {peer}.a = {key}"
        if self.chance(0.3):
            peers += f" AND {peer}.k > {peer}.b * 100"
        negation = self.rng.choice(("", "NOT "))
        return self.either(
            lambda: (
                f"{self.column(['f'])} {self.rng.choice(COMPARISONS)} (SELECT {self.aggregate(Scope([peer]))} {peers})"
            ),
            lambda: f"{negation}EXISTS (SELECT 1 {peers} AND {peer}.b = f.b + 1)",
            lambda: f"f.b + 1 {negation}IN (SELECT {peer}.b {peers})",
        )

    def star(self):
        """FROM and WHERE, and the scope that they make."""
        if self.chance(0.3):
            conditions = [
                self.comparison_with_peers(self.rng.choice(("p.k", "f.a"))) for _ in range(self.rng.randint(1, 2))
            ]
            where = " AND ".join(["f.a = p.k", f"p.b = {self.constant()}", *conditions])
            return f"FROM facts AS f, parts AS p WHERE {where}", Scope(["f", "p"])
        tables = {"f": "facts", "p": "parts"}
        first, second = self.rng.sample(("facts AS f", "parts AS p"), 2)
        text = f"FROM {first} {self.rng.choice(JOINS)} {second} ON f.a = p.{self.rng.choice('kka')}"
        if self.chance(0.25):
            text += f" AND {self.condition(Scope(['f', 'p']), 0)}"
        if self.chance(0.4):
            tables["h"] = "shops"
            text += f" {self.rng.choice(JOINS)} shops AS h ON {self.rng.choice('fp')}.b = h.k"
        conditions = [self.selective_condition(*table) for table in tables.items() if self.chance(0.2)]
        return f"{text} WHERE {' AND '.join(conditions) or 'true'}", Scope(list(tables))

    def summary(self, body, scope):
        measured = Scope(["f"]) if self.chance(0.7) else scope
        key = f"{self.rng.choice(scope.own)}.b"
        values = f"{self.aggregate(measured)} AS a, {self.aggregate(measured)} AS b, max({self.text(measured)}) AS s"
        return f"SELECT {key} AS k, {values} {body} GROUP BY {key}"

    def rows(self):
        body, scope = self.star()
        summary = self.summary(body, scope)
        if self.chance(0.65):
            return summary
        again = summary if self.chance(0.5) else self.summary(body, scope)
        join = self.rng.choice(JOINS)
        return self.either(
            lambda: f"{summary} UNION ALL {again}",
            lambda: f"SELECT * FROM ({summary}) AS x WHERE a < (SELECT max(a) FROM ({again}) AS y)",
            lambda: f"SELECT x.k, x.a, y.b, y.s FROM ({summary}) AS x {join} ({again}) AS y ON x.k = y.k + 1",
        )
