-- A correlated subquery: riders whose ride took over three times their own average
SELECT bike, count(DISTINCT rider_id) AS riders
FROM rides r
WHERE started_at >= DATE '2025-12-24'
  AND minutes > 3 * (SELECT avg(minutes) FROM rides WHERE rider_id = r.rider_id)
GROUP BY bike ORDER BY bike;
