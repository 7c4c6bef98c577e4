-- Each kind of query on a table that never ends, from the folder `in` into the folder `out`.
CREATE TABLE events (time TIMESTAMP, id BIGINT, who TEXT, shop TEXT, amount BIGINT)
  WITH (path = 'in', event_time = 'time', delay = '1 day', follow = true);
CREATE TABLE shops () WITH (path = 'shops.csv');
CREATE TABLE results (query TEXT, result TEXT) WITH (path = 'out');

INSERT INTO results SELECT 'updates', concat_ws(' ', who, count(*), max(amount)) FROM events GROUP BY who;
INSERT INTO results SELECT 'table', concat_ws(' ', id, city) FROM events JOIN shops USING (shop) WHERE amount = 300;
INSERT INTO results SELECT 'for all time', concat_ws(' ', a.id, b.id) FROM events a JOIN events b ON a.id + 100 = b.id;
