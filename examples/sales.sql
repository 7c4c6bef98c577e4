-- Each shop's takings by day: bora sql --file examples/sales.sql
-- With follow = true, it prints each day as later sales arrive in the file.
CREATE TABLE sales (sold_at TIMESTAMP, shop TEXT, amount DOUBLE PRECISION)
  WITH (path = 'sales.csv', event_time = 'sold_at', delay = '1 hour');

SELECT window_start AS day, shop, count(*) AS sales, sum(amount) AS takings
FROM sales
GROUP BY shop, tumble(sold_at, INTERVAL '1 day')
ORDER BY takings DESC;
