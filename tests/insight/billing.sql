-- A billing schema as Rails would leave it: a tenant's column everywhere, and no declared key.
CREATE TYPE invoice_state AS ENUM ('draft', 'finalized', 'voided');
CREATE TABLE organizations (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE users (id int PRIMARY KEY, login text, password_digest text);
CREATE TABLE plans (id int PRIMARY KEY, organization_id int NOT NULL, title text NOT NULL);
CREATE TABLE customers (id int PRIMARY KEY, organization_id int NOT NULL, name text, province text,
  settings jsonb, labels text[], created_by_id int, stripe_customer_id text);
CREATE TABLE subscriptions (id int PRIMARY KEY, organization_id int NOT NULL, customer_id int NOT NULL,
  plan_id int NOT NULL, previous_subscription_id int);
CREATE TABLE invoices (id int PRIMARY KEY, organization_id int NOT NULL, state invoice_state NOT NULL,
  amount_cents int NOT NULL, issued_on date NOT NULL, plan_id int);
CREATE TABLE invoice_subscriptions (id int PRIMARY KEY, organization_id int NOT NULL, invoice_id int NOT NULL,
  subscription_id int NOT NULL);
CREATE TABLE invoice_plans (invoice_id int NOT NULL, plan_id int NOT NULL);
CREATE TABLE webhooks (id int PRIMARY KEY, organization_id int NOT NULL, url text, customer_id int);
CREATE TABLE remarks (id int PRIMARY KEY, subject_type text, subject_id int, body text);
CREATE TABLE ledger (id int PRIMARY KEY, code int);
COMMENT ON TABLE ledger IS 'Chargebacks, as the bank reports them.';

INSERT INTO organizations VALUES (0, 'North'), (1, 'South');
INSERT INTO users SELECT n, 'user' || n, 'hush' || n % 2 FROM generate_series(1, 20) n;
INSERT INTO plans SELECT n, n % 2, 'Tier ' || n FROM generate_series(0, 3) n;
INSERT INTO customers
SELECT n, n % 2, 'Firm ' || n, CASE WHEN n % 10 < 6 THEN 'Ontario' WHEN n % 10 < 9 THEN 'Québec' END,
  jsonb_build_object('locale', CASE n % 2 WHEN 0 THEN 'fr-CA' ELSE 'en-CA' END, 'limits', jsonb_build_object('seats', n)),
  CASE n WHEN 7 THEN ARRAY['key_account'] END, 1 + n % 20, 'cus_' || n
FROM generate_series(0, 99) n;
INSERT INTO subscriptions SELECT n, n % 2, n % 100, n % 4 FROM generate_series(0, 199) n;
INSERT INTO invoices
SELECT n, n % 2, CASE WHEN n % 4 = 0 THEN 'draft' ELSE 'finalized' END::invoice_state, 100 + n, date '2024-01-01' + n % 366
FROM generate_series(0, 599) n;
INSERT INTO invoice_subscriptions SELECT n, n % 2, n, n % 200 FROM generate_series(0, 599) n;
-- These customers are another system's.
INSERT INTO webhooks SELECT n, n % 2, 'hook ' || n, 70000 + n FROM generate_series(1, 30) n;
INSERT INTO remarks SELECT n, CASE n % 2 WHEN 0 THEN 'Invoice' ELSE 'Crm::Customer' END, n, 'seen' FROM generate_series(1, 40) n;
INSERT INTO ledger VALUES (1, 1);
ANALYZE;
