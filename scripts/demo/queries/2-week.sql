-- One week: the table's partitions rule out the other months
SELECT CAST(started_at AS DATE) AS day, count(*) AS rides, sum(fare) AS revenue
FROM rides WHERE started_at >= DATE '2025-07-07' AND started_at < DATE '2025-07-07' + INTERVAL '7' DAY
GROUP BY day ORDER BY day;
