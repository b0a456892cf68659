-- Time travel: the tag still has the old fares
SELECT (SELECT sum(fare) FROM rides FOR VERSION AS OF 'before_refund') AS revenue_before,
       (SELECT sum(fare) FROM rides) AS revenue_now;
