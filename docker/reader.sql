-- Grafana's role. It can read the tables that the workers create, and change nothing.
\getenv password READER_PASSWORD
CREATE ROLE reader LOGIN PASSWORD :'password';
ALTER ROLE reader SET jit = off; -- compiling a panel's query takes longer than running it
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO reader;
