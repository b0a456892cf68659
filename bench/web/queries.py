"""The queries, by name. Each has one right answer: its sort keys leave no tie among rows that differ."""

_SITE_IN_JUNE = "site_id = 17 AND view_date BETWEEN DATE '2025-06-03' AND DATE '2025-06-27'"

TEXTS = {
    # Counts and sums
    "count": "SELECT count(*) AS views FROM views",
    "count-ads": "SELECT count(*) AS views FROM views WHERE ad_network_id > 0",
    "sums": """SELECT sum(is_reload) AS reloads, avg(load_ms) AS mean_load, max(stay_seconds) AS longest,
        sum(screen_width) AS widths FROM views""",
    "many-sums": f"""SELECT {", ".join(f"sum(load_ms * {k} + dns_ms) AS cost_{k}" for k in range(1, 25))}
        FROM views""",
    "time-span": "SELECT min(viewed_at) AS earliest, max(viewed_at) AS latest FROM views WHERE is_robot = 0",
    "statuses": """SELECT http_status, count(*) AS views, avg(load_ms) AS mean_load FROM views WHERE http_status <> 200
        GROUP BY http_status ORDER BY http_status""",
    "hours": """SELECT extract(hour FROM viewed_at) AS hour_of_day, is_mobile, count(*) AS views,
        sum(CASE WHEN goal_id > 0 THEN 1 ELSE 0 END) AS goals FROM views
        GROUP BY hour_of_day, is_mobile ORDER BY hour_of_day, is_mobile""",
    # Distinct counts
    "users": "SELECT count(DISTINCT user_id) AS users FROM views",
    "phrases": "SELECT count(DISTINCT search_phrase) AS phrases FROM views",
    "urls": "SELECT count(DISTINCT url) AS urls FROM views",
    "region-users": """SELECT region_id, count(DISTINCT user_id) AS users FROM views
        GROUP BY region_id ORDER BY users DESC, region_id LIMIT 15""",
    "country-summary": """SELECT country, count(*) AS views, count(DISTINCT session_id) AS sessions,
        count(DISTINCT user_id) AS users, avg(stay_seconds) AS mean_stay FROM views
        GROUP BY country ORDER BY country""",
    "phone-users": """SELECT phone_model, os_id, count(DISTINCT user_id) AS users FROM views WHERE phone_model <> ''
        GROUP BY phone_model, os_id ORDER BY users DESC, phone_model, os_id LIMIT 15""",
    "phrase-users": """SELECT search_phrase, count(DISTINCT user_id) AS users FROM views WHERE search_phrase <> ''
        GROUP BY search_phrase ORDER BY users DESC, search_phrase LIMIT 15""",
    # Large groupings
    "top-users": """SELECT user_id, count(*) AS views FROM views
        GROUP BY user_id ORDER BY views DESC, user_id LIMIT 15""",
    "top-sessions": """SELECT session_id, sum(stay_seconds) AS stay, max(scroll_percent) AS deepest FROM views
        GROUP BY session_id ORDER BY stay DESC, session_id LIMIT 15""",
    "top-phrases": """SELECT search_phrase, count(*) AS views FROM views WHERE search_phrase <> ''
        GROUP BY search_phrase ORDER BY views DESC, search_phrase LIMIT 15""",
    "top-urls": "SELECT url, count(*) AS views FROM views GROUP BY url ORDER BY views DESC, url LIMIT 15",
    "top-titles": """SELECT title, count(*) AS views, avg(stay_seconds) AS mean_stay FROM views WHERE title <> ''
        GROUP BY title ORDER BY views DESC, title LIMIT 15""",
    "user-phrases": """SELECT user_id, search_phrase, count(*) AS views FROM views
        GROUP BY user_id, search_phrase ORDER BY views DESC, user_id, search_phrase LIMIT 15""",
    "user-minutes": """SELECT user_id, extract(minute FROM viewed_at) AS minute_of_hour, campaign, count(*) AS views
        FROM views GROUP BY user_id, minute_of_hour, campaign
        ORDER BY views DESC, user_id, minute_of_hour, campaign LIMIT 15""",
    "engine-addresses": """SELECT search_engine_id, client_ip, count(*) AS views, sum(is_reload) AS reloads,
        avg(window_width) AS mean_width FROM views WHERE search_phrase <> ''
        GROUP BY search_engine_id, client_ip ORDER BY views DESC, search_engine_id, client_ip LIMIT 15""",
    "duplicates": """SELECT view_id, client_ip, count(*) AS copies, sum(load_ms) AS load_total FROM views
        GROUP BY view_id, client_ip ORDER BY copies DESC, load_total DESC, view_id, client_ip LIMIT 15""",
    "bounces": """SELECT site_id, count(*) AS sessions, sum(CASE WHEN depth = 1 THEN 1 ELSE 0 END) AS bounces
        FROM (SELECT site_id, session_id, count(*) AS depth FROM views GROUP BY site_id, session_id) AS depths
        GROUP BY site_id ORDER BY sessions DESC, site_id LIMIT 15""",
    # Searches in text
    "url-like": "SELECT count(*) AS views FROM views WHERE url LIKE '%vintage-guitar%'",
    "url-like-phrases": """SELECT search_phrase, min(url) AS first_url, count(*) AS views FROM views
        WHERE url LIKE '%/reviews/%coffee%' AND search_phrase <> ''
        GROUP BY search_phrase ORDER BY views DESC, search_phrase LIMIT 15""",
    "title-like": """SELECT country, min(title) AS first_title, max(url) AS last_url, count(DISTINCT user_id) AS users
        FROM views WHERE title LIKE '%погода%' AND url NOT LIKE '%.com/%'
        GROUP BY country ORDER BY users DESC, country LIMIT 15""",
    "url-lengths": """SELECT site_id, avg(length(url)) AS mean_length, count(*) AS views FROM views
        GROUP BY site_id HAVING count(*) > 500 ORDER BY views DESC, site_id LIMIT 30""",
    "url-regex": """SELECT count(*) AS views, sum(stay_seconds) AS stay FROM views
        WHERE regexp_matches(url, '/(product|offers)/[a-z]+/(cheap|used)-[a-z]+-[0-9]*7[?.]')""",
    "referrer-hosts": r"""SELECT regexp_replace(referrer, '^[a-z]+://([^/]+)/.*$', '\1') AS host, count(*) AS views,
        max(referrer) AS last_referrer FROM views WHERE referrer <> ''
        GROUP BY host ORDER BY views DESC, host LIMIT 30""",
    # The first rows of an order
    "latest-phrases": """SELECT viewed_at, search_phrase FROM views WHERE search_phrase <> ''
        ORDER BY viewed_at DESC, search_phrase LIMIT 15""",
    "first-phrases": "SELECT search_phrase FROM views WHERE search_phrase <> '' ORDER BY search_phrase LIMIT 15",
    "slowest-rows": "SELECT * FROM views ORDER BY load_ms DESC, view_id LIMIT 15",
    "matching-rows": "SELECT * FROM views WHERE url LIKE '%camping%' ORDER BY viewed_at, view_id LIMIT 15",
    # Short queries, as of one site's dashboard
    "one-user": """SELECT view_id, viewed_at FROM views WHERE user_id = {user_id}
        ORDER BY viewed_at, view_id LIMIT 50""",
    "site-pages": f"""SELECT url, count(*) AS views FROM views WHERE {_SITE_IN_JUNE} AND is_reload = 0 AND is_robot = 0
        GROUP BY url ORDER BY views DESC, url LIMIT 20""",
    "site-outlinks": f"""SELECT title, count(*) AS views FROM views WHERE {_SITE_IN_JUNE} AND is_outlink = 1
        GROUP BY title ORDER BY views DESC, title LIMIT 20 OFFSET 40""",
    "site-sources": f"""SELECT traffic_source, CASE WHEN search_engine_id = 0 THEN referrer ELSE '' END AS origin, url,
        count(*) AS views FROM views WHERE {_SITE_IN_JUNE} AND is_download = 0
        GROUP BY traffic_source, origin, url ORDER BY views DESC, traffic_source, origin, url LIMIT 20 OFFSET 500""",
    "site-windows": f"""SELECT window_width, window_height, count(*) AS views FROM views
        WHERE {_SITE_IN_JUNE} AND traffic_source IN (2, 4) AND has_cookies = 1 GROUP BY window_width, window_height
        ORDER BY views DESC, window_width, window_height LIMIT 20 OFFSET 100""",
    "site-timeline": """SELECT date_trunc('minute', viewed_at) AS moment, count(*) AS views FROM views
        WHERE site_id = 17 AND view_date BETWEEN DATE '2025-06-10' AND DATE '2025-06-12'
        GROUP BY moment ORDER BY moment LIMIT 20 OFFSET 200""",
}
