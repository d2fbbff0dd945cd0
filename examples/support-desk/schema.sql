-- A support desk for several tenants. Row security keeps them apart, and there is no function.
DO $$
DECLARE
    role text;
BEGIN
    FOREACH role IN ARRAY ARRAY['desk_support', 'desk_finance'] LOOP
        BEGIN
            EXECUTE format('CREATE ROLE %I', role);
        EXCEPTION WHEN duplicate_object OR unique_violation THEN
            -- A role belongs to the whole server, so another database may have made it.
        END;
    END LOOP;
END $$;

CREATE TABLE customers (
    id        integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_setting('app.tenant_id')::integer,
    name      text NOT NULL,
    email     text NOT NULL,
    UNIQUE (tenant_id, email)
);

CREATE TABLE tickets (
    id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id   integer NOT NULL DEFAULT current_setting('app.tenant_id')::integer,
    customer_id integer NOT NULL REFERENCES customers,
    subject     text NOT NULL,
    status      text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'closed')),
    assignee    text
);

CREATE TABLE comments (
    id        integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL DEFAULT current_setting('app.tenant_id')::integer,
    ticket_id integer NOT NULL REFERENCES tickets,
    author    text NOT NULL,
    body      text NOT NULL
);

CREATE TABLE agents (
    tenant_id integer NOT NULL,
    login     text NOT NULL,
    PRIMARY KEY (tenant_id, login)
);

CREATE TABLE articles (
    id        integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id integer NOT NULL,
    title     text NOT NULL,
    body      text NOT NULL
);

CREATE TABLE invoices (
    id             integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id      integer NOT NULL,
    customer_id    integer NOT NULL REFERENCES customers,
    total          numeric(10, 2) NOT NULL,
    refunded       numeric(10, 2) NOT NULL DEFAULT 0,
    status         text NOT NULL CHECK (status IN ('open', 'paid')),
    last_refund_id integer
);

CREATE TABLE refund_reasons (slug text PRIMARY KEY);

CREATE TABLE refunds (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id  integer NOT NULL DEFAULT current_setting('app.tenant_id')::integer,
    invoice_id integer NOT NULL REFERENCES invoices,
    amount     numeric(10, 2) NOT NULL CHECK (amount > 0),
    reason     text NOT NULL REFERENCES refund_reasons
);

INSERT INTO customers (tenant_id, name, email) VALUES
    (1, 'Harbour Bakery', 'orders@bakery.example'),
    (1, 'Hillside School', 'office@school.example'),
    (2, 'Corner Garage', 'desk@garage.example');
INSERT INTO tickets (tenant_id, customer_id, subject, status, assignee) VALUES
    (1, 1, 'Charged twice in March', 'open', 'billing'),
    (1, 2, 'Cannot sign in', 'open', NULL),
    (1, 1, 'Change of address', 'closed', 'front-desk'),
    (2, 3, 'Export is empty', 'open', NULL);
INSERT INTO comments (tenant_id, ticket_id, author, body) VALUES
    (1, 1, 'customer', 'Our card shows two charges for one invoice.'),
    (1, 1, 'billing', 'We see both, and will refund one.'),
    (2, 4, 'customer', 'The file has a header and no rows.');
INSERT INTO agents VALUES (1, 'billing'), (1, 'front-desk'), (2, 'workshop');
INSERT INTO articles (tenant_id, title, body) VALUES
    (1, 'Resetting a password', 'Choose "Forgot password" on the sign-in page, and follow the link that we mail.'),
    (1, 'How refunds work', 'A refund goes back to the card that paid, within five days.'),
    (2, 'Passwords for the workshop', 'Ask the office for a new password.');
INSERT INTO invoices (tenant_id, customer_id, total, status) VALUES
    (1, 1, 120, 'paid'), (1, 2, 80, 'open'), (2, 3, 300, 'paid');
INSERT INTO refund_reasons VALUES ('duplicate'), ('goodwill'), ('outage');

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['customers', 'tickets', 'comments', 'agents', 'articles', 'invoices', 'refunds'] LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_tenant ON %I USING (tenant_id = nullif(current_setting(%L, true), %L)::integer)',
            name, 'app.tenant_id', '');
    END LOOP;
END $$;

GRANT SELECT ON ALL TABLES IN SCHEMA public TO desk_support, desk_finance;
GRANT INSERT, UPDATE ON tickets, comments TO desk_support, desk_finance;
GRANT INSERT ON refunds TO desk_finance;
GRANT UPDATE ON invoices TO desk_finance;
