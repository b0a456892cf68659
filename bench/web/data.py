"""The table `views`. Its rows come in sessions of a few views, in the order of site and day.

Every value is a function of the row's number, so the parts can be made apart.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

from bench.sql_data import build_warehouse, draw, row_ranges
from harness.sql import quote_text

NAMESPACE = "web"
ROWS_PER_SCALE = 20_000_000
ROWS_PER_PART = 1_000_000
SITES = 5000
DAYS = 30
_BLOCK_ROWS = 16  # cut at two random places into sessions

_TOPICS = """garden kitchen travel motor sport music cinema weather recipe fashion health finance career school
    camera laptop phone bicycle camping fishing puzzle novel theatre museum hotel flight railway coffee bakery
    pet baby wedding tools paint lamp sofa carpet watch shoes jacket tennis hockey chess guitar science history"""
_HOST_ENDS = "hub world daily market club planet point zone portal store times guide base line city"
_DOMAINS = "com com com com net org de fr co.uk io pl es com.br jp"
_SUBDOMAINS = "www www www www m m shop news forum blog"
_SECTIONS = "catalog article product search forum video gallery news reviews offers account help tag category"
_QUALITIES = """best cheap new used small large red black wooden electric classic modern local fresh quick easy
    winter summer family budget premium vintage compact portable organic handmade wireless outdoor"""
_PARAMETERS = "ref=home ref=menu sort=price sort=newest view=list view=grid lang=en lang=de page=2 page=3 tab=details"
_FOREIGN_WORDS = """купить новости погода отзывы рецепты скидки Größe Küche günstig Zubehör été vidéo matériel niño
    España música żółty książka 旅行 天気 料理 通販 뉴스 여행 ειδήσεις καιρός"""
_SEARCH_HOSTS = "www.findall.com www.findall.com www.findall.de search.owlet.org www.quaero.net"
_CAMPAIGNS = "newsletter social banner partner retargeting video"
_COUNTRIES = "US DE GB FR BR IN JP PL ES IT CA NL MX TR SE KR AU UA GR CZ AT CH PT NO FI DK IE NZ AR CL"
_LANGUAGES = "en de fr pt es ja pl it nl tr ru ko sv el cs"
_MAKERS = "Aster Borea Cinder Dune Ember Fjord Gale Halo"


class _Chance:
    """Makes SQL for random values. Each call has a stream of its own, and `source` says which rows share a value."""

    def __init__(self) -> None:
        self._streams: Iterator[int] = itertools.count(1)

    def uniform(self, source: str, end: int) -> str:
        return draw(source, next(self._streams), end)

    def zipf(self, source: str, end: int) -> str:
        """From 0 up to `end`, where the chance of a value is about inverse to its rank."""
        return f"(floor(pow({end + 1}, {self.uniform(source, 2**40)} / {2**40}))::BIGINT - 1)"

    def sometimes(self, source: str, percent: float, value: str = "1", otherwise: str = "0") -> str:
        return f"CASE WHEN {self.uniform(source, 10_000)} < {round(percent * 100)} THEN {value} ELSE {otherwise} END"

    def word(self, source: str, words: str, skewed: bool = False) -> str:
        choices = words.split()
        index = (self.zipf if skewed else self.uniform)(source, len(choices))
        return _item(", ".join(map(quote_text, choices)), index)


def _item(items: str, index: str) -> str:
    return f"[{items}][1 + {index}]"


def _host(chance: _Chance, site: str) -> str:
    start, topic, end, domain = (chance.word(site, words) for words in (_SUBDOMAINS, _TOPICS, _HOST_ENDS, _DOMAINS))
    return f"concat({start}, '.', {topic}, {end}, '.', {domain})"


def _path(chance: _Chance, page: str) -> str:
    section, topic, quality, thing = (chance.word(page, words) for words in (_SECTIONS, _TOPICS, _QUALITIES, _TOPICS))
    query = f"concat('?', {chance.word(page, _PARAMETERS)}, '&item=', {chance.uniform(page, 10**6)})"
    return f"""concat('/', {section}, '/', {topic}, '/', {quality}, '-', {thing}, '-', {chance.uniform(page, 10**7)},
        {chance.sometimes(page, 70, query, "'.html'")})"""


def _words(chance: _Chance, source: str, *vocabularies: str) -> str:
    return f"concat_ws(' ', {', '.join(chance.word(source, words) for words in vocabularies)})"


def _texts(chance: _Chance) -> dict[str, str]:
    tracking = f"concat('#', {chance.word('session', _CAMPAIGNS, True)}, '-', hex({chance.uniform('n', 2**48)}))"
    scheme = chance.sometimes("site", 85, "'https://'", "'http://'")
    subject = chance.sometimes(
        "heading",
        30,
        _words(chance, "heading", _FOREIGN_WORDS, _FOREIGN_WORDS, _TOPICS, _FOREIGN_WORDS),
        _words(chance, "heading", _QUALITIES, _QUALITIES, _TOPICS, _TOPICS),
    )
    title = f"""concat({subject}, ': ', {chance.word("heading", _SECTIONS)}, ' ', {chance.uniform("heading", 500)},
        ' | ', host)"""
    phrase = f"""concat_ws(' ', {_words(chance, "search", _QUALITIES, _TOPICS)},
        {chance.sometimes("search", 30, chance.word("search", _FOREIGN_WORDS), chance.word("search", _TOPICS))},
        {chance.sometimes("search", 60, chance.word("search", _SECTIONS), "NULL")},
        {chance.sometimes("search", 40, chance.uniform("search", 3000), "NULL")})"""
    searched = f"concat('https://', {chance.word('session', _SEARCH_HOSTS)}, '/search?q=', hex(search), '&safe=on')"
    linked = f"concat('https://', {_host(chance, 'other_site')}, {_path(chance, 'other_page')})"
    model = f"concat({chance.word('device', _MAKERS)}, ' ', 1 + device)"
    return {
        "url": f"""concat({scheme}, host, {_path(chance, "page")}, {chance.sometimes("n", 8, tracking, "''")})""",
        "title": chance.sometimes("heading", 88, title, "''"),
        "referrer": f"""CASE WHEN is_search THEN {searched} ELSE {chance.sometimes("n", 70, linked, "''")} END""",
        "search_phrase": f"CASE WHEN is_search THEN {phrase} ELSE '' END",
        "phone_model": chance.sometimes("visitor", 7, model, "''"),
        "campaign": chance.sometimes("session", 4, chance.word("session", _CAMPAIGNS, True), "''"),
        "country": chance.word("visitor", _COUNTRIES, True),
        "browser_language": chance.word("visitor", _LANGUAGES, True),
    }


def _small_numbers(chance: _Chance) -> dict[str, str]:
    address = chance.sometimes("session", 80, chance.uniform("visitor", 2**32), chance.uniform("session", 2**32))
    return {
        "site_id": "site * 7 + 3",
        "client_ip": f"{address} - {2**31}",
        "region_id": chance.zipf("visitor", 4000),
        "os_id": chance.zipf("visitor", 40),
        "browser_id": chance.zipf("visitor", 60),
        "browser_version": f"130 - {chance.zipf('visitor', 50)}",
        "screen_width": _item("1920, 1366, 390, 1536, 1440, 412, 2560, 1280, 360, 1680, 820, 3840", "screen"),
        "screen_height": _item("1080, 768, 844, 864, 900, 915, 1440, 720, 800, 1050, 1180, 2160", "screen"),
        "color_depth": chance.sometimes("visitor", 90, "24", "30"),
        "window_width": f"1900 - 4 * {chance.zipf('session', 400)}",
        "window_height": f"1000 - 2 * {chance.zipf('session', 300)}",
        "utc_offset": f"({chance.zipf('visitor', 24)} + 13) % 24 - 12",
        "age_group": chance.sometimes("visitor", 60, f"1 + {chance.uniform('visitor', 6)}"),
        "connection_kind": chance.zipf("session", 5),
        "traffic_source": f"CASE WHEN is_search THEN 1 ELSE 2 + {chance.zipf('session', 8)} END",
        "search_engine_id": f"CASE WHEN is_search THEN 1 + {chance.zipf('session', 30)} ELSE 0 END",
        "ad_network_id": chance.sometimes("session", 0.8, f"1 + {chance.zipf('session', 18)}"),
        "category_id": chance.zipf("page", 300),
        "http_status": chance.sometimes("n", 97, "200", _item("404, 301, 302, 500, 403, 503", chance.zipf("n", 6))),
        "load_ms": f"40 + {chance.zipf('n', 9000)}",
        "dns_ms": chance.sometimes("n", 15, chance.zipf("n", 500)),
        "stay_seconds": chance.zipf("n", 1800),
        "scroll_percent": f"5 * {chance.zipf('n', 21)}",
        "goal_id": chance.sometimes("n", 2, f"1 + {chance.zipf('n', 50)}"),
        "is_mobile": "screen IN (2, 5, 8, 10)",
        "is_reload": chance.sometimes("n", 7),
        "is_download": chance.sometimes("n", 0.6),
        "is_outlink": chance.sometimes("n", 5),
        "is_robot": chance.sometimes("visitor", 1.5),
        "is_new_visitor": chance.sometimes("session", 35),
        "has_cookies": chance.sometimes("visitor", 98),
    }


def _part(numbers: str, rows: int) -> str:
    chance = _Chance()
    block, place = f"(n // {_BLOCK_ROWS})", f"n % {_BLOCK_ROWS}"
    cuts = " + ".join(f"({place} >= {chance.uniform(block, _BLOCK_ROWS)})::INT" for _ in range(2))
    regular = chance.zipf("session", max(1, rows // 100))
    columns = {
        "view_id": chance.uniform("n", 2**63),
        "user_id": chance.uniform("visitor", 2**63),
        "session_id": chance.uniform("session", 2**63),
        "view_date": "DATE '2025-06-01' + day::INT",
        "viewed_at": f"""TIMESTAMP '2025-06-01' +
            to_seconds(day * 86400 + {chance.uniform("session", 85_000)} + {place} * 60 + {chance.uniform("n", 60)})""",
        "page_hash": chance.uniform("page", 2**63),
        **_texts(chance),
        **{name: f"({value})::INT" for name, value in _small_numbers(chance).items()},
    }
    return f"""
        WITH sessions AS (
            SELECT n, {block} * 3 + {cuts} AS session, pow({SITES + 1}, {block} * {_BLOCK_ROWS} / {rows}) AS position
            FROM {numbers}),
        ranks AS (
            SELECT n, session, floor(position)::BIGINT AS site, floor(position % 1 * {DAYS})::BIGINT AS day,
                {chance.sometimes("session", 20, regular, chance.uniform("session", max(1, rows // 2)))} AS visitor,
                {chance.zipf("n", max(1, rows // 1000))} AS page_rank, {chance.zipf("session", SITES)} AS other_site,
                {chance.zipf("n", rows * 50)} AS search, {chance.sometimes("n", 13, "true", "false")} AS is_search
            FROM sessions),
        entities AS (
            SELECT *, site * {2**32} + page_rank AS page, site * {2**32} + page_rank // 2 AS heading,
                other_site * {2**32} + {chance.zipf("n", max(1, rows // 4000))} AS other_page,
                {_host(chance, "site")} AS host, {chance.zipf("visitor", 12)} AS screen,
                {chance.zipf("visitor", 160)} AS device
            FROM ranks)
        SELECT {", ".join(f"{value} AS {name}" for name, value in columns.items())} FROM entities"""


def row_count(scale: float) -> int:
    return max(1, round(ROWS_PER_SCALE * scale))


def build(scale: float) -> Path:
    rows = row_count(scale)
    parts = [_part(numbers, rows) for numbers in row_ranges(rows, ROWS_PER_PART)]
    return build_warehouse(f"web-{scale:g}", NAMESPACE, {"views": parts})
