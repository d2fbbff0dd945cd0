//! The names under which applications keep the parts of a connection.

/// What a variable's name starts with. The first two are those of the servers that pgwright
/// replaces, and the last is libpq's.
pub(super) const PREFIXES: [&str; 17] = [
    "PG_",
    "DB_",
    "POSTGRES_",
    "POSTGRESQL_",
    "DATABASE_",
    "PGSQL_",
    "SPRING_DATASOURCE_",
    "SQLALCHEMY_DATABASE_",
    "JDBC_DATABASE_",
    "QUARKUS_DATASOURCE_",
    "DB_POSTGRESDB_",
    "PG_DATABASE_",
    "TYPEORM_",
    "RDS_",
    "SQL_",
    "DB",
    "PG",
];

pub(super) const URL: &str = "DATABASE_URL";
/// The variables that are pgwright's own wherever they stand, in the order in which they win.
/// Other names may be any program's, so they count only where they are complete.
pub(super) const PRIMARY: [&str; 9] = [
    URL,
    "PG_HOST",
    "PG_PORT",
    "PG_USER",
    "PG_DATABASE",
    "DB_HOST",
    "DB_PORT",
    "DB_USER",
    "DB_NAME",
];

/// libpq's variables that say which database is meant; the others only say how to reach it.
pub(super) const LIBPQ_LOCATORS: [&str; 6] =
    ["PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE"];

/// The words by which a name is known to be about a database of ours,
const DATABASE_WORDS: &str = "DB DATABASE DATASOURCE PG PGSQL POSTGRES POSTGRESQL PSQL RDS SQL";
/// and those by which it is known to be about another.
const OTHER_WORDS: &str = "AUTH CACHE CLICKHOUSE INFLUX MARIADB MONGO MONGODB MSSQL MYSQL ORACLE REDIS SHADOW SQLITE TEST";

/// The words of settings that stand beside a connection's parts, and are none of them.
const SETTING_WORDS: &str = "CHARSET COLLATION DEBUG ENCODING LOCALE LOG LOGGING MODE PASSWORD \
    POOL PREFIX SECRET SSL TIMEOUT TIMEZONE TLS TZ";

/// What a variable holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Url,
    Host,
    Port,
    User,
    Password,
    Database,
    Schema,
    SslMode,
    Ssl,
    RootCertificate,
    /// Whether the server's certificate is verified, once TLS is on.
    Verification,
    /// Which kind of database the others are for.
    Driver,
}

/// How a name may end for each part, the usual way first.
const ENDINGS: [(Part, &str); 12] = [
    (
        Part::Url,
        "URL URI DSN CONNECTION_STRING CONNECTION_URL CONNECTION_URI JDBC_URL PRISMA_URL URL_NON_POOLING",
    ),
    (Part::Host, "HOST HOSTNAME HOST_NAME SERVER ADDRESS ADDR"),
    (Part::Port, "PORT PORT_NUMBER"),
    (Part::User, "USER USERNAME USER_NAME LOGIN USR"),
    (Part::Password, "PASSWORD PASS PASSWD PWD PW USER_PASSWORD"),
    (Part::Database, "NAME DATABASE DATABASE_NAME DB DBNAME DB_NAME"),
    (Part::Schema, "SCHEMA SEARCH_PATH SCHEMA_NAME DEFAULT_SCHEMA"),
    (Part::SslMode, "SSLMODE SSL_MODE"),
    (
        Part::Ssl,
        "SSL TLS USE_SSL ENABLE_SSL REQUIRE_SSL SSL_ENABLE SSL_ENABLED SSL_REQUIRE SSL_REQUIRED",
    ),
    (Part::RootCertificate, "SSLROOTCERT SSL_ROOT_CERT SSL_CA SSL_CA_FILE SSL_CA_PATH"),
    (
        Part::Verification,
        "SSL_REJECT_UNAUTHORIZED SSL__REJECT_UNAUTHORIZED REJECT_UNAUTHORIZED SSL_VERIFY",
    ),
    (Part::Driver, "CONNECTION CLIENT TYPE DIALECT ENGINE DRIVER ADAPTER VENDOR"),
];

impl Part {
    /// Each part that a connection string can say, with its parameter. The address comes first.
    pub const PARAMETERS: [(Self, &str); 10] = [
        (Self::Host, "host"),
        (Self::Port, "port"),
        (Self::User, "user"),
        (Self::Database, "dbname"),
        (Self::Password, "password"),
        (Self::Schema, "schema"),
        (Self::SslMode, "sslmode"),
        (Self::Ssl, "ssl"),
        (Self::RootCertificate, "sslrootcert"),
        (Self::Verification, "rejectUnauthorized"),
    ];

    /// Whether it decides who receives the password.
    pub fn is_address(self) -> bool {
        matches!(self, Self::Host | Self::Port)
    }

    /// Whether it says how a session is set up, and not where or as whom.
    pub fn is_option(self) -> bool {
        matches!(
            self,
            Self::Schema | Self::SslMode | Self::Ssl | Self::RootCertificate | Self::Verification
        )
    }

    /// Its variable among [`LIBPQ_LOCATORS`].
    pub fn libpq_locator(self) -> Option<&'static str> {
        let locators = [
            (Self::Host, "PGHOST"),
            (Self::Port, "PGPORT"),
            (Self::User, "PGUSER"),
            (Self::Database, "PGDATABASE"),
        ];
        locators.into_iter().find(|(part, _)| *part == self).map(|(_, name)| name)
    }

    /// The names of this part under a prefix, in the order in which they win.
    pub fn names(self, prefix: &str) -> impl Iterator<Item = String> {
        let endings = ENDINGS.into_iter().filter(move |(part, _)| *part == self);
        endings.flat_map(|(_, endings)| endings.split(' ')).map(move |end| format!("{prefix}{end}"))
    }

    /// Whether a name that is not one of [`Self::names`] reads as if it held this part.
    pub fn is_suggested_by(self, name: &str) -> bool {
        let name = name.to_uppercase();
        let has = |list: &str| has_word(&name, list);
        let (host, user) =
            (has("HOST HOSTNAME SERVER ENDPOINT IP"), has("USER USERNAME ROLE OWNER"));
        let is_such = match self {
            Self::Host => host,
            Self::Port => has("PORT"),
            Self::User => user && !has("PASSWORD PASS"),
            Self::Database => {
                let ends_so = ["_DB", "_DATABASE"].iter().any(|end| name.ends_with(end));
                ends_so
                    || ["DB", "DATABASE"].contains(&name.as_str())
                    || has("NAME DBNAME CATALOG") && !host && !user
            }
            _ => false,
        };
        is_such && has(DATABASE_WORDS) && !has(OTHER_WORDS)
    }
}

/// Whether a name has one of the words, also if it is joined to `DB`, as in `APP_DBHOST`.
fn has_word(name: &str, list: &str) -> bool {
    let mut words = name.split('_').flat_map(|word| match word.strip_prefix("DB") {
        Some(rest) => [word, "DB", rest],
        None => [word; 3],
    });
    words.any(|word| list.split(' ').any(|one| one == word))
}

/// Whether a variable of unknown meaning could hold the name of a database.
pub(super) fn may_name_database(name: &str, value: &str) -> bool {
    let is_word = value.starts_with(char::is_alphabetic) && value.parse::<bool>().is_err();
    is_word && !has_word(name, SETTING_WORDS)
}

/// Whether the name is that of some part under some prefix.
pub(super) fn describes_connection(name: &str) -> bool {
    let is_ending = |rest| ENDINGS.iter().any(|(_, endings)| endings.split(' ').any(|e| e == rest));
    PREFIXES.iter().filter_map(|prefix| name.strip_prefix(prefix)).any(is_ending)
}

/// Whether a config file may take this variable from `.env`.
pub(super) fn is_primary_part(name: &str) -> bool {
    PRIMARY.contains(&name)
        || ["PG_PASSWORD", "DB_PASSWORD", "DB_USERNAME", "DB_DATABASE"].contains(&name)
}
