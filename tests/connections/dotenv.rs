//! The `.env` of other applications: what it leads to, and what it may not have.

use super::{ask, server_for_certificates, write_with_mode};
use crate::support::*;

const WHERE: &str = "SELECT current_user || '@' || current_database()";
const PASSWORD: &str = "s3cret";

/// A database, and a role that signs in to it with [`PASSWORD`].
struct Scene {
    db: Database,
    user: String,
}

impl Scene {
    fn new() -> Self {
        let db = Database::new("");
        let user = db.role(&format!("ALTER ROLE {{role}} PASSWORD '{PASSWORD}'")).name;
        Self { db, user }
    }

    /// Fills in `<url>`, `<place>`, `<host>`, `<port>`, `<user>`, `<password>` and `<name>`.
    fn fill(&self, text: &str) -> String {
        text.replace("<url>", "postgresql://<user>:<password>@<place>")
            .replace("<place>", "<host>:<port>/<name>")
            .replace("<host>", "127.0.0.1")
            .replace("<port>", &self.db.server.port().to_string())
            .replace("<user>", &self.user)
            .replace("<password>", PASSWORD)
            .replace("<name>", &self.db.name)
    }

    /// Each word is a line of `.env`, or an exported variable.
    fn run(&self, args: &[&str], dotenv: &str, exported: &str) -> Pgwright {
        let run = pgwright(args).file(".env", self.fill(dotenv).replace(' ', "\n"));
        let exported = self.fill(exported);
        let pairs = exported.split(' ').filter_map(|pair| pair.split_once('='));
        pairs.fold(run, |run, (name, value)| run.env(name, value))
    }

    #[track_caller]
    fn assert_reached(&self, dotenv: &str, exported: &str) {
        let found = ask(self.run(&[], dotenv, exported), WHERE);
        assert_eq!(found, Ok(json!(self.fill("<user>@<name>"))), "{dotenv} | {exported}");
    }
}

#[test]
fn each_frameworks_names_lead_to_its_database() {
    let scene = Scene::new();
    for dotenv in [
        "DB_HOSTNAME=<host> DB_PORT=<port> DB_USERNAME=<user> DB_PASSWORD=<password> DB_DATABASE_NAME=<name>",
        "DB_HOST=<host>:<port> DB_USER=<user> DB_NAME=<name> DB_PASS=<password>",
        "POSTGRES_URL=<url>",
        "DATABASE_URI=<url> DB_PORT=1",
        "POSTGRES_SERVER=<host> POSTGRES_PORT=<port> POSTGRES_DB=<name> POSTGRES_USER=<user> POSTGRES_PASSWORD=<password>",
        "DB_HOST=<host> DB_PORT=<port> POSTGRES_DB=<name> POSTGRES_USER=<user> POSTGRES_PASSWORD=<password>",
        "DATABASE_CLIENT=postgres DATABASE_HOST=<host> DATABASE_PORT=<port> DATABASE_NAME=<name> DATABASE_USERNAME=<user> DATABASE_PASSWORD=<password> DATABASE_SSL=false",
        "PGHOST=<host> PGPORT=<port> PGDATABASE=<name> PGUSER=<user> PGPASSWORD=<password>",
        "SPRING_DATASOURCE_URL=jdbc:postgresql://<place> SPRING_DATASOURCE_USERNAME=<user> SPRING_DATASOURCE_PASSWORD=<password>",
        "U=<user> P=<password> DATABASE_URL=postgres://$U:${P}@<place>",
        "DB_CONNECTION=mysql DB_HOST=db.test POSTGRES_URL=<url>",
        "DBHOST=<host> DBPORT=<port> DBNAME=<name> DBUSER=<user> DBPASS=<password>",
        "DB_HOST=<host> DB_PORT=<port> DBNAME=<name> DB_USER=<user> DB_PW=<password>",
        "RDS_HOSTNAME=<host> RDS_PORT=<port> RDS_DB_NAME=<name> RDS_USERNAME=<user> RDS_PASSWORD=<password>",
        "SQL_ENGINE=django.db.backends.postgresql SQL_HOST=<host> SQL_PORT=<port> SQL_DATABASE=<name> SQL_USER=<user> SQL_PASSWORD=<password>",
        "PG_DATABASE_URL=<url>",
        "user=<user> password=<password> host=<host> port=<port> dbname=<name>",
        "db_user=<user> database_url=postgres://${db_user}:<password>@<place>",
        "DATABASE_URL=postgres://${U}:<password>@<place> U=<user>",
        "DB_URL=postgres://<host>:<port>/ DB_NAME=<name> DB_USER=<user> DB_PASSWORD=<password>",
        "DATABASE_URL=postgres://<user>:<password>@<host>:<port> POSTGRES_DB=<name>",
        "DATABASE_URL=<url> DATABASE_NAME=postgres DB_HOST=db.test DB_SSL=true",
    ] {
        scene.assert_reached(dotenv, "");
    }
    scene.assert_reached("", "DATABASE_URI=<url> POSTGRES_PORT=tcp://10.0.0.1:5432");
}

#[test]
fn no_default_stands_in_for_a_value_under_a_name_that_is_not_read() {
    let scene = Scene::new();
    let rest = "DB_HOST=<host> DB_PORT=<port> DB_PASSWORD=<password>";
    for (dotenv, expected) in [
        ("DB_USER=<user> APP_DB_NAME=<name>", "APP_DB_NAME may hold"),
        ("DB_USER=<user> DB_BASE=<name>", "DB_BASE may hold"),
        ("DB_USER=<user> DB_NAME:<name>", "write the line as DB_NAME=value"),
        ("DB_USER=<user> POSTGRES_DB=a DATABASE_NAME=b", "disagree"),
        ("DB_NAME=<name> DB_ROLE=<user>", "DB_ROLE may hold"),
        ("DB_USER=<user> DB=<name>", "DB may hold"),
        ("DB_USER=<user> APP_DBNAME=<name>", "APP_DBNAME may hold"),
    ] {
        assert_contains(
            scene.run(&["check"], &format!("{rest} {dotenv}"), "").run().exits(2),
            expected,
        );
    }
    for (dotenv, name) in [
        ("MYAPP_DATABASE_URL=<url>", "MYAPP_DATABASE_URL"),
        ("DB_CONNECTION=<url>", "DB_CONNECTION"),
        ("MYAPP_DBHOST=<host>", "MYAPP_DBHOST"),
        ("ConnectionStrings__Main=Host=<host>;Password=<password>", "ConnectionStrings__Main"),
    ] {
        let said = scene.run(&["check"], dotenv, "").run().exits(2);
        assert_contains(&said, &format!("{name} in .env is not a name that pgwright reads"));
        assert_lacks(&said, PASSWORD);
        assert_contains(ask(scene.run(&[], dotenv, ""), WHERE).unwrap_err(), name);
    }
    let host_as_url = "POSTGRES_URL=<host> POSTGRES_PORT=<port> POSTGRES_DB=<name>";
    assert_contains(scene.run(&["check"], host_as_url, "").run().exits(2), "POSTGRES_URL in .env");
}

#[test]
fn a_choice_that_is_made_for_the_operator_is_told() {
    let scene = Scene::new();
    let rest = "DB_HOST=<host> DB_PORT=<port> DB_USER=<user> DB_PASSWORD=<password>";
    for (dotenv, expected) in [
        ("DB_LOG_LEVEL=debug", "DB_* in .env names no database, so `postgres` is used"),
        ("DB_DATABASE=other DB_NAME=<name>", "DB_NAME and DB_DATABASE in .env differ"),
    ] {
        let said = scene.run(&["check"], &format!("{rest} {dotenv}"), "").run().success();
        assert_contains(said, expected);
    }
    let rest = rest.replace("DB_HOST=<host>", "HOST=db.test DB_NAME=<name>");
    let said = scene.run(&["check"], &rest, "").run().success();
    assert_contains(said, "names no host, so localhost is used, and not HOST");
}

#[test]
fn the_schema_and_the_tls_beside_an_address_hold() {
    let scene = Scene::new();
    let parts =
        "DB_HOST=<host> DB_PORT=<port> DB_USER=<user> DB_PASSWORD=<password> DB_NAME=<name>";
    for address in ["DATABASE_URL=<url>", parts] {
        let ask = |beside: &str, exported: &str| {
            ask(scene.run(&[], &format!("{address} {beside}"), exported), "SHOW search_path")
        };
        assert_eq!(ask("DB_SCHEMA=crm DB_SSL=false", ""), Ok(json!("crm")));
        let unused = "DB_SCHEMA_NAME=crm DB_SSL=false DB_SSL_REJECT_UNAUTHORIZED=true";
        assert_eq!(ask(unused, ""), Ok(json!("crm")));
        assert_eq!(ask("DB_SCHEMA=db/schema.sql", ""), Ok(json!("\"$user\", public")));
        for (beside, exported, mode) in [
            ("DATABASE_SSL=true", "", "require"),
            ("DB_SSL=true DB_SSL_REJECT_UNAUTHORIZED=true", "", "verify-full"),
            ("PGSSLMODE=verify-ca", "", "verify-ca"),
            ("DB_SSL_ENABLE=1", "PGSSLMODE=verify-full", "verify-full"),
            ("DB_SSLMODE=disable", "PGSSLMODE=require", "require"),
        ] {
            assert_contains(ask(beside, exported).unwrap_err(), &format!("sslmode={mode} needs"));
        }
    }
}

#[test]
fn what_is_exported_beats_dotenv() {
    let scene = Scene::new();
    let libpqs =
        "PGHOST=<host> PGPORT=<port> PGDATABASE=<name> PGUSER=<user> PGPASSWORD=<password>";
    let production = "DATABASE_URL=postgresql://<user>:<password>@<host>:<port>/postgres";
    for (dotenv, exported) in [
        (production, libpqs),
        (production, "POSTGRES_URL=<url>"),
        ("DATABASE_URL=postgresql://u@h/d?sslmod=1", libpqs),
        ("PG_HOST=db.test PG_DATABASE=postgres", &format!("{libpqs} PG_PORT=<port>")),
    ] {
        scene.assert_reached(dotenv, exported);
    }
    let said = scene.run(&["check"], production, libpqs).run().success();
    assert_contains(said, "DATABASE_URL in .env is not used: what is exported beats it");
}

#[test]
fn an_address_from_dotenv_gets_no_password_of_ours() {
    let scene = Scene::new();
    let bare = "DATABASE_URL=postgresql://<user>@<place>";
    let parts = "DB_HOST=<host> DB_PORT=<port> DB_NAME=<name>";
    let borrowing = "DATABASE_URL=postgresql://<user>:${TOKEN}@<place>";
    let ours = Home::new();
    let passfile = write_with_mode(&ours, ".pgpass", &format!("*:*:*:*:{PASSWORD}"), 0o600);
    ours.write(".pg_service.conf", format!("[mine]\npassword={PASSWORD}"));
    let home = format!("HOME={}", ours.root().display());
    let unset = "gets only the password that stands there";
    for (dotenv, exported, expected) in [
        (bare, "PGPASSWORD=<password>", unset),
        (bare, &home, unset),
        (bare, &format!("PGPASSFILE={passfile}"), unset),
        (parts, "DB_USER=<user> DB_PASSWORD=<password>", unset),
        (parts, "DB_USER=<user> POSTGRES_PASSWORD=<password>", unset),
        ("DB_PORT=<port>", "DB_HOST=<host> DB_USER=<user> DB_PASSWORD=<password>", unset),
        (&format!("{parts} DB_USER=<user>"), "DB_PASS=<password>", unset),
        (&format!("{bare}?passfile={passfile}"), "", "`passfile` leads to secrets"),
        (&format!("{bare}?service=mine"), &home, "`service` leads to secrets"),
        (borrowing, "TOKEN=<password>", "takes in the exported TOKEN"),
        (
            &format!("TOKEN=${{OTHER}} {borrowing}"),
            "OTHER=<password>",
            "takes in the exported OTHER",
        ),
    ] {
        let output = scene.run(&["check"], dotenv, exported).run();
        assert_contains(&output.stdout, expected);
        assert_lacks(&output.stdout, "[OK]");
    }
    scene.assert_reached("DATABASE_URL=<url>", "PGPASSWORD=other");
    scene.assert_reached(
        "DB_PASSWORD=<password> DB_NAME=<name>",
        "DB_HOST=<host> DB_PORT=<port> DB_USER=<user>",
    );
}

#[test]
fn a_config_gives_an_address_from_dotenv_nothing_of_its_own() {
    let scene = Scene::new();
    let dotenv = "DB_HOST=<host> DB_PASSWORD=<password> DATABASE_URL=postgresql://<user>@<place>";
    let check = |keys: &str| {
        let config = scene.fill(&format!("connections: [{{name: a, {keys}}}]"));
        let exported = "TOKEN=<password> PGPASSWORD=<password>";
        scene.run(&["check", "--config", "c.yaml"], dotenv, exported).file("c.yaml", config).run()
    };
    let parts = "host: '${DB_HOST}', port: <port>, database: <name>, user: <user>";
    for keys in [
        "dsn: '${DATABASE_URL}', password: '${TOKEN}'",
        "dsn: '${DATABASE_URL}?password=<password>'",
        "dsn: 'postgresql://<user>:${TOKEN}@${DB_HOST}:<port>/<name>'",
        "dsn: '${DATABASE_URL}', password_command: [echo, <password>]",
        "dsn: '${DATABASE_URL}', ssh: bastion.test",
        "dsn: '<url>', password_command: ['${DB_PASSWORD}']",
        &format!("{parts}, password: <password>"),
    ] {
        assert_contains(check(keys).exits(2), "is not used with an address or a word from .env");
    }
    assert_contains(check(parts).exits(1), "none is set");
    check(&format!("{parts}, password: '${{DB_PASSWORD}}'")).success();
    check("dsn: 'postgresql://<user>:${DB_PASSWORD}@<place>'").success();
}

#[test]
fn an_address_from_dotenv_gets_no_key_of_ours() {
    let (server, _, client) = server_for_certificates();
    let (ours, project) = (Home::new(), Home::new());
    let [(certificate, key), _] = [&ours, &project].map(|home| {
        let key = client.key.serialize_pem();
        let key = write_with_mode(home, ".postgresql/postgresql.key", &key, 0o600);
        (home.write(".postgresql/postgresql.crt", &client.pem), key)
    });
    let url = format!("postgresql://agent@127.0.0.1:{}/postgres?sslmode=require", server.port());
    let check = |query: &str| {
        project.write(".env", format!("DATABASE_URL={url}{query}"));
        project.pgwright(&["check"]).env("HOME", ours.root())
    };
    check("").env("DATABASE_URL", &url).run().success();
    assert_contains(check("").run().exits(1), "requires a valid client certificate");
    check("").env("PGSSLCERT", &certificate).env("PGSSLKEY", &key).run().exits(1);
    check(&format!("&sslcert={certificate}")).run().exits(1);
    assert_contains(check(&format!("&sslkey={key}")).run().exits(2), "`sslkey` leads to secrets");
    check("&sslcert=.postgresql/postgresql.crt&sslkey=.postgresql/postgresql.key").run().success();
}

#[test]
fn no_program_serves_an_address_from_dotenv() {
    let scene = Scene::new();
    for flag in ["--password-command", "--ssh"] {
        let said = scene.run(&["check", flag, "word"], "DATABASE_URL=<url>", "").run().exits(2);
        assert_contains(said, "does not apply to an address from .env");
    }
    let said = scene.run(&["check"], "DATABASE_URL=<url>?password_command=id", "").run().exits(2);
    assert_contains(said, "is not a connection parameter");
}
