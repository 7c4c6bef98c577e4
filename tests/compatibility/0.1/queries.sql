-- Each kind of query on tables that end, from events.csv into the folder `out`.
CREATE TABLE events (time TIMESTAMP, id BIGINT NOT NULL, who TEXT, shop VARCHAR(1), amount INT, big BOOLEAN)
  WITH (path = 'events.csv', event_time = 'time', delay = '30 seconds', rate = 1000000);
CREATE TABLE IF NOT EXISTS shops () WITH (path = 'shops.csv');
CREATE TABLE results (query TEXT, result TEXT) WITH (path = 'out');
CREATE VIEW huge (time, id, who, shop) AS SELECT time, id, who, shop FROM events WHERE amount = 300;

INSERT INTO results SELECT 'group', concat_ws(' ', shop, count(*), count(DISTINCT who), sum(amount) FILTER (WHERE big),
    round(avg(amount), 3), min(who), max(time), round(var_samp(amount)), round(var_pop(amount)), round(stddev(amount)),
    round(stddev_pop(amount)), bool_and(big), bool_or(big), approx_count_distinct(id), approx_percentile(amount, 0.5),
    approx_top_k(who, 1))
  FROM events GROUP BY shop HAVING count(*) > 1;
INSERT INTO results SELECT 'tumble', concat_ws(' ', window_start, who, sum(amount))
  FROM events GROUP BY who, tumble(time, INTERVAL '30 minutes') ORDER BY sum(amount) DESC NULLS LAST, who LIMIT 2;
INSERT INTO results SELECT 'hop', concat_ws(' ', window_end, count(*), count(DISTINCT who))
  FROM events GROUP BY hop(time, INTERVAL '10' MINUTES, INTERVAL 30 MINUTE);
INSERT INTO results SELECT 'session', concat_ws(' ', who, window_start, count(*))
  FROM events GROUP BY who, session(time, INTERVAL '2 minutes');
INSERT INTO results SELECT DISTINCT 'distinct', who || shop FROM events;
INSERT INTO results SELECT 'sort', id::text FROM events ORDER BY amount DESC, id LIMIT 30 OFFSET 2;
INSERT INTO results SELECT 'limit', count(*)::text FROM (SELECT id FROM events LIMIT 200);
INSERT INTO results (result, query) WITH few (n) AS (VALUES (1), (2))
  SELECT n::text, 'union' FROM few UNION SELECT amount::text, 'union' FROM events;
INSERT INTO results SELECT 'interval', concat_ws(' ', a.id, b.id) FROM huge a LEFT JOIN huge b
  ON a.who = b.who AND b.time BETWEEN a.time + INTERVAL '1 second' AND a.time + INTERVAL '10 minutes';
INSERT INTO results SELECT 'window', concat_ws(' ', a.id, b.id) FROM huge a JOIN huge b
  ON a.who = b.who AND tumble(a.time, INTERVAL '30 minutes') = tumble(b.time, INTERVAL '30 minutes');
INSERT INTO results SELECT 'full', concat_ws(' ', id, city) FROM huge FULL JOIN shops USING (shop);
INSERT INTO results SELECT 'bounded', concat_ws(' ', id, city) FROM huge NATURAL JOIN shops;
INSERT INTO results SELECT 'sample', concat_ws(' ', shop, n, round(mean), reliable) FROM (
  SELECT shop, count(*) AS n, avg(amount) AS mean FROM events TABLESAMPLE BERNOULLI (50) REPEATABLE (1) GROUP BY shop);

INSERT INTO results VALUES
  ('numbers', concat_ws(' ', 7 / 2, -7 % 2, 2 ^ 3, abs(-1), sign(-2), mod(7, 4), floor(1.5), ceil(1.5), ceiling(1.5),
    round(2.675, 2), trunc(2.7), power(2, 2), pow(2, 3), sqrt(4), cbrt(8), exp(0), ln(1), log(100), log10(10), log2(8),
    log(2, 4), sin(0), cos(0), tan(0), asin(0), acos(1), atan(0), atan2(0, 1), degrees(pi()), radians(0))),
  ('conditions', concat_ws(' ', 1 <> 2, 1 != 1, 1 IN (1, 2), NULL IS NULL, TRUE IS NOT FALSE, 1 IS DISTINCT FROM 2,
    NOT TRUE OR FALSE, 'a%' LIKE '_!%' ESCAPE '!', 'A' ILIKE 'a', CASE WHEN TRUE THEN 1 END, CASE 1 WHEN 2 THEN 3 ELSE 4 END,
    if(TRUE, 1, 2), coalesce(NULL, 1), ifnull(NULL, 2), nullif(1, 2), greatest(1, 2), least(1, 2))),
  ('casts', concat_ws(' ', CAST('1' AS SMALLINT), TRY_CAST('x' AS LONG), 1.26::DECIMAL(3, 1), 1::FLOAT, 1::REAL,
    1::DOUBLE PRECISION, 'yes'::BOOL, 'abc'::VARCHAR(2), 1::STRING, '2024-03-04 10:00'::DATE, '2024-03-04'::DATETIME)),
  ('text', concat_ws(' ', length('é'), char_length('a'), len('a'), octet_length('é'), lower('A'), upper('é'),
    substring('abc' FROM 2 FOR 1), substr('abc', 2), left('abc', 1), right('abc', 1), trim(LEADING 'a' FROM 'ab'),
    ltrim(' a'), rtrim('a '), btrim(' a '), lpad('a', 2, '0'), rpad('a', 2, '0'), position('b' IN 'ab'), strpos('ab', 'b'),
    starts_with('ab', 'a'), ends_with('ab', 'a'), contains('ab', 'b'), replace('ab', 'a', 'c'), split_part('a,b', ',', 2),
    concat(1, 'a'), reverse('ab'), repeat('a', 2), ascii('a'), chr(98), E'a\tb', $$it's$$));
INSERT INTO results SELECT 'time', concat_ws(' ', t + INTERVAL '1 day', t - t, t + INTERVAL '3 months', add_months(t, 1),
    extract(doy FROM t), date_part('dow', t), year(t), quarter(t), month(t), week(t), day(t), hour(t), minute(t), second(t),
    date(t), date_trunc('month', t), date_diff('day', t, t), datediff('hour', t, t), make_date(2024, 1, 2),
    make_timestamp(2024, 1, 2, 3, 4, 5), date_bin(INTERVAL '1 hour', t, t), to_timestamp(1), from_epoch(1700000000000),
    to_char(t AT TIME ZONE 'Europe/Paris', 'Dy FMDD Mon YYYY, HH24:MI'))
  FROM (VALUES (TIMESTAMP '2024-03-04 10:15:30+01:00')) AS once (t);
