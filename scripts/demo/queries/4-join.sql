-- A join: the keys of the matching stations filter the rides as they are read
SELECT s.name, count(*) AS rides, sum(r.fare) AS revenue
FROM rides r JOIN stations s USING (station_id)
WHERE s.district = 'Harbour' AND r.started_at >= DATE '2025-10-01'
GROUP BY s.name ORDER BY revenue DESC LIMIT 5;
