-- Every ride, with exact decimal sums
SELECT bike, count(*) AS rides, sum(fare) AS revenue, max(minutes) AS longest
FROM rides GROUP BY bike ORDER BY revenue DESC;
