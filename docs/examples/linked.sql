CREATE TABLE customers (id INTEGER PRIMARY KEY, Name TEXT, Discount REAL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER);
CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER, Item TEXT, Price REAL, Qty INTEGER);
CREATE TABLE formulas (owner TEXT, name TEXT, source TEXT);

INSERT INTO customers VALUES (1, 'Ada', 0.1), (2, 'Grace', 0);
INSERT INTO orders VALUES (1, 1), (2, 1), (3, 2);
INSERT INTO lines VALUES (1, 1, 'lamp', 30, 2), (2, 1, 'bulb', 2.5, 8), (3, 2, 'desk', 200, 1), (4, 3, 'chair', 75, 4);
