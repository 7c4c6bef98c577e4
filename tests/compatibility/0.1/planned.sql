-- What would need servers, or depends on the clock. It is only planned, with `bora sql -f planned.sql`.
CREATE TABLE files (time TIMESTAMP, amount DOUBLE) WITH (connector = 'file', path = 'events.csv', format = 'csv',
  header = 'time,id,who,shop,amount,big', skip_lines = 1, encoding = 'utf8', delimiter = ',', decimal_mark = '.',
  nulls = '-', time_zone = 'UTC', date_order = 'day_first', epoch = 'seconds', skip_bad_rows = true, event_time = 'time',
  idle_timeout = '1min', speed_up = 60, split_bytes = '1MiB');
CREATE TABLE parts (line TEXT) WITH (path = 'out', format = 'csv', roll_at = '1MiB', roll_every = '1 minute');
CREATE TABLE client () WITH (host = 'nowhere.invalid', port = 1, finish_at_eof = true, max_line_bytes = 100);
CREATE TABLE server (a NESTED) WITH (listen = 1, address = '127.0.0.1', max_clients = 1, format = 'json');
CREATE TABLE topics (a TEXT, ts TIMESTAMP) WITH (brokers = 'nowhere.invalid', topics = 'a,b', format = 'message_pack',
  metadata = 'ts = timestamp', group = 'g', start_at = 'earliest', finish_at_end = true, discover_every = '1min',
  skip_lost_records = true, skip_tombstones = true, "kafka.client.id" = 'me');
CREATE TABLE matches () WITH (brokers = 'nowhere.invalid', matching = 'a.*');
CREATE TABLE topic (a TEXT) WITH (brokers = 'nowhere.invalid', topic = 'a', key = 'a', accept_duplicates = true);

EXPLAIN SELECT avg(amount) FROM files ERROR WITHIN 5% AT CONFIDENCE 95%;
EXPLAIN SELECT count(*) FROM files WITHIN 200 MILLISECONDS;
EXPLAIN INSERT INTO parts SELECT line FROM client;
EXPLAIN INSERT INTO topic SELECT a::text FROM server UNION ALL SELECT value FROM matches;
EXPLAIN SELECT * FROM topics CROSS JOIN client;
