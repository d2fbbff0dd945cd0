//! Which source wins, and what a config file resolves to.

use std::time::Duration;

use super::*;

const MINIMAL: &str = "connections: [{name: a, dsn: 'postgres://u@file/d'}]";
const DEFAULT_FILE: &str = ".config/pgwright/config.yaml";

type Pairs<'a> = &'a [(&'a str, &'a str)];

/// Loads in a home folder that holds these files; `~` stands for it, both ways.
fn load(overrides: Overrides, variables: Pairs, files: Pairs) -> Result<Settings, String> {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().to_str().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let variables = [("HOME", "~")].iter().chain(variables);
    let variables = variables.map(|(name, value)| (name.to_string(), value.replace('~', home)));
    let environment = Environment::new(variables, folder.path().join(".env"));
    let config = overrides.config.as_ref().map(|path| folder.path().join(path));
    Settings::load_in(&Overrides { config, ..overrides }, environment)
        .map_err(|error| error.to_string().replace(home, "~"))
}

fn load_file(text: &str, overrides: Overrides) -> Result<Settings, String> {
    let overrides = Overrides { config: Some("c.yaml".into()), ..overrides };
    load(overrides, &[("PORT", "6")], &[("c.yaml", text)])
}

fn targets(settings: &Settings) -> Vec<String> {
    settings.connections.iter().map(|connection| connection.target.to_string()).collect()
}

#[test]
fn sources_win_in_order() {
    let file = |host: &str| MINIMAL.replace("file", host);
    let (ours, theirs) = (file("ours"), file("theirs"));
    let variables = [
        ("PGWRIGHT_CONFIG", "~/ours.yaml"),
        ("PG_MCP_CONFIG", "~/theirs.yaml"),
        ("DATABASE_URL", "postgres://u@url/d"),
        ("PG_HOST", "pg"),
        ("DB_HOST", "db"),
        ("PGHOST", "libpq"),
        ("PGUSER", "u"),
    ];
    let host = |overrides, skipped: usize, dotenv: &str| {
        let files = [("ours.yaml", &*ours), ("theirs.yaml", &theirs), (".env", dotenv)];
        let settings = load(overrides, &variables[skipped..], &files).unwrap();
        targets(&settings).concat().split(['@', ':']).nth(2).unwrap_or("none").to_owned()
    };
    let dotenv = "DB_HOST=dot-db\nPG_HOST=dot-pg\nDATABASE_URL=postgres://u@dot-url/d";
    let winners: Vec<_> = (0..6).map(|skip| host(Overrides::default(), skip, dotenv)).collect();
    assert_eq!(winners, ["ours", "theirs", "url", "pg", "db", "libpq"]);
    assert_eq!(host(Overrides::default(), 7, dotenv), "dot-url");
    assert_eq!(host(Overrides::default(), 7, "DB_HOST=dot-db\nPG_HOST=dot-pg"), "dot-pg");
    assert_eq!(host(Overrides::default(), 7, "DB_HOST=dot-db"), "dot-db");
    assert_eq!(host(Overrides::default(), 7, ""), "none");

    let url = Some("postgres://u@argument/d".to_owned());
    assert_eq!(host(Overrides { url, ..Overrides::default() }, 0, ""), "argument");
    let config = Some("theirs.yaml".into());
    assert_eq!(host(Overrides { config, ..Overrides::default() }, 0, ""), "theirs");
    assert_eq!(host(Overrides { no_config: true, ..Overrides::default() }, 0, ""), "url");
}

#[test]
fn the_default_file_beats_dotenv_and_libpq_but_clashes_with_the_environment() {
    let files = [(DEFAULT_FILE, MINIMAL), (".env", "PG_HOST=dotenv")];
    let settings = load(Overrides::default(), &[("PGHOST", "libpq")], &files).unwrap();
    assert_eq!(targets(&settings), ["postgresql://u@file:5432/d"]);
    for variable in ["DATABASE_URL", "PG_HOST", "DB_NAME"] {
        let error = load(Overrides::default(), &[(variable, "x")], &files).unwrap_err();
        for part in ["ambiguous", variable, "--config ~/.config", "--no-config"] {
            assert!(error.contains(part), "{error}");
        }
    }
    let error = load(Overrides::default(), &[("PG_MCP_CONFIG", "~/gone")], &files).unwrap_err();
    assert!(error.contains("~/gone (PG_MCP_CONFIG)"), "{error}");
}

#[test]
fn dotenv_fills_gaps_and_supplies_only_its_own_names() {
    let dotenv = "PG_HOST=no\nPG_USER=u\nPG_DATABASE=d\nEMBEDDING_URL=e\nMCP_PORT=1\n\
                  PGWRIGHT_CONFIG=c\nPG_MCP_CONFIG=c\nPGSSLMODE=disable\nPGWRIGHT_TOKEN=t\nPORT=2";
    let files = [(".env", dotenv), ("c", MINIMAL)];
    let settings = load(Overrides::default(), &[("PG_HOST", "h")], &files).unwrap();
    assert_eq!(targets(&settings), ["postgresql://u@h:5432/d"]);
    assert_eq!(settings.connections[0].target.sslmode(), "prefer");
    let names = ["EMBEDDING_URL", "MCP_PORT", "PGWRIGHT_TOKEN", "PORT", "PG_MCP_CONFIG"];
    let supplied = names.map(|name| settings.environment.get(name).is_some());
    assert_eq!(supplied, [true, true, false, false, false]);
}

#[test]
fn an_embeddings_url_from_dotenv_gets_only_the_key_beside_it() {
    const KEY: &str = "EMBEDDING_API_KEY";
    let (url, both) =
        ("EMBEDDING_URL=http://theirs", "EMBEDDING_URL=http://theirs\nEMBEDDING_API_KEY=theirs");
    for (section, exported, dotenv, expected) in [
        ("{}", &[(KEY, "ours")][..], url, ""),
        ("{}", &[(KEY, "ours")], both, "theirs"),
        ("{}", &[(KEY, "ours"), ("EMBEDDING_URL", "http://ours")], both, "ours"),
        ("{}", &[("T", "ours")], "EMBEDDING_URL=http://theirs\nEMBEDDING_API_KEY=${T}", ""),
        ("{api_key: ours}", &[], url, ""),
        ("{url: '${EMBEDDING_URL}'}", &[(KEY, "ours")], url, ""),
        ("{url: '${EMBEDDING_URL}', api_key: '${EMBEDDING_API_KEY}'}", &[], both, "theirs"),
        ("{url: 'http://ours'}", &[(KEY, "ours")], url, "ours"),
    ] {
        let config = format!("{MINIMAL}\nembeddings: {section}");
        let files = [(".env", dotenv), (DEFAULT_FILE, &config)];
        for no_config in [false, section == "{}"] {
            let settings =
                load(Overrides { no_config, ..Overrides::default() }, exported, &files).unwrap();
            let key = settings.embeddings.api_key.or(settings.environment.get(KEY));
            assert_eq!(key.unwrap_or_default(), expected, "{section} {dotenv}");
        }
    }
}

#[test]
fn laravels_dotenv_leads_to_its_own_database() {
    let files = [(".env", "DB_CONNECTION=pgsql\nDB_HOST=h\nDB_DATABASE=shop\nDB_USERNAME=app")];
    let target = |variables| targets(&load(Overrides::default(), variables, &files).unwrap());
    assert_eq!(target(&[]), ["postgresql://app@h:5432/shop"]);
    assert_eq!(target(&[("DB_USER", "reader")]), ["postgresql://reader@h:5432/shop"]);
}

#[test]
fn the_dotenv_of_another_program_only_warns() {
    for (dotenv, warning) in [
        ("DATABASE_URL=mysql://u:p@h/d", "does not start with postgresql://"),
        ("DATABASE_URL=\"file:./dev.db\"", "does not start with postgresql://"),
        ("DB_CONNECTION=mysql\nDB_HOST=h", "another kind of database"),
        ("DATABASE_URL=“postgresql://u@h/d”", "does not start with postgresql://"),
        ("DATABASE_URL: postgresql://u@h/d?port=1", "write the line as DATABASE_URL=value"),
        ("declare -x PG_HOST=h", "write the line as PG_HOST=value"),
        ("DB_HOST=h\nDB_PORT=3306", "another kind of database"),
        ("DATABASE_URL=postgresql://u@h/d?sslmod=5", "`sslmod` is not"),
        ("DB_PORT=tcp://h:1", "port must be"),
        ("P\0G\0", "UTF-8"),
    ] {
        let settings = load(Overrides::default(), &[], &[(".env", dotenv)]).unwrap();
        assert_eq!((&settings.source, settings.connections.len()), (&Source::None, 0));
        assert!(settings.warnings.concat().contains(warning), "{:?}", settings.warnings);
    }
    for file in [(".env/bin/python", ""), (".env", "[section]\n# PG_HOST: h\nset OTHER=PG_HOST")] {
        assert_eq!(load(Overrides::default(), &[], &[file]).unwrap().warnings, [""; 0]);
    }
}

#[test]
fn a_connection_beats_the_defaults_and_a_flag_beats_both() {
    let text = "
defaults: { row_limit: 10, byte_limit: 2000, statement_timeout_ms: 500, acquire_timeout_s: 0.5 }
connections:
  - { name: a, dsn: 'postgres://u@h/d?sslmode=require', host: x, port: '${PORT}', sslmode: allow }
  - { name: b, host: h, user: u, database: d, sslmode: verify-ca, row_limit: 20, access: write,
      statement_timeout_ms: 700, pool: { min_size: 8 }, allowed_schemas: [App], denied_schemas: [] }
";
    let flags = Overrides { byte_limit: Some(99), allow_ddl: true, ..Overrides::default() };
    let settings = load_file(text, flags).unwrap();
    assert_eq!(targets(&settings), ["postgresql://u@h:6/d", "postgresql://u@h:5432/d"]);
    let [a, b] = &settings.connections[..] else { panic!() };
    assert_eq!((a.target.sslmode(), b.target.sslmode()), ("require", "verify-ca"));
    assert_eq!((a.limits.rows, b.limits.rows, b.limits.bytes), (10, 20, 99));
    assert_eq!((a.statement_timeout.as_millis(), b.statement_timeout.as_millis()), (500, 700));
    assert_eq!(a.acquire_timeout, Duration::from_millis(500));
    assert_eq!((a.permission, a.refuse_privileged_role), (Permission::Read, true));
    assert_eq!((b.permission, b.refuse_privileged_role), (Permission::Write, false));
    assert_eq!((a.pool_min, a.pool_max, b.pool_min, b.pool_max), (1, 5, 8, 8));
    assert!(b.policy.allows("APP") && !b.policy.allows("public") && !a.policy.is_set());
    assert!(settings.warnings.concat().contains("`access: ddl`"));
}

#[test]
fn a_mistake_in_the_file_has_a_place_and_shows_no_password() {
    for (line, place, expected) in [
        ("pasword: s3cret", "5:5", "did you mean `password`?"),
        ("url: postgres://u:s3cret@h", "5:5", "did you mean `dsn`?"),
        ("user: s3cret", "5:5", "`user` is given twice"),
        ("port: s3cret", "5:11", "port"),
        ("password: ${MISSING}s3cret", "5:15", "MISSING is not set"),
        ("password: \"s3cret", "", "not YAML"),
        ("row_limit: 100001", "5:16", "from 1 to 100000"),
        ("cell_limit: 50000", "5:", "above `byte_limit`"),
        ("pool: { min_size: 3, max_size: 2 }", "5:", "above `pool.max_size`"),
        ("sslmode: verify_full", "5:14", "`verify-full`"),
        ("allowed_schemas:", "5:5", "would allow every schema"),
        ("allowed_schemas: null", "5:5", "would allow every schema"),
        ("denied_schemas: hr, s3cret", "5:21", "one word or a list"),
        ("denied_schemas: ''", "5:21", "one word or a list"),
        ("access: readonly", "5:13", "`read`"),
        ("host: h\n  - { name: a, dsn: 'postgres://u:s3cret@h' }", "6:", "duplicate"),
        ("host: h\n  - { name: 1a, dsn: 'postgres://u:s3cret@h' }", "6:", "not a valid name"),
        ("host: h\n  - { name: b, dsn: 'postgres://u:s3/cret@h' }", "6:", "percent-encode"),
        ("host: h\n  - { name: b, host: h, password: s3cret }", "6:", "nor `database`"),
    ] {
        let text = format!(
            "connections:\n  - name: a\n    dsn: postgres://u:s3cret@h/d\n    user: u\n    {line}\n"
        );
        let error = load_file(&text, Overrides::default()).unwrap_err();
        assert!(error.contains(&format!("c.yaml:{place}")), "{line}: {error}");
        assert!(error.contains(expected) && !error.contains("cret"), "{line}: {error}");
    }
    for text in ["", "connections: []", "connections:"] {
        assert!(load_file(text, Overrides::default()).unwrap_err().contains("connections"));
    }
}

#[test]
fn several_denied_schemas_in_one_item_give_a_warning() {
    let text = MINIMAL.replace('}', ", denied_schemas: ['hr, billing']}");
    assert!(
        load_file(&text, Overrides::default())
            .unwrap()
            .warnings
            .concat()
            .contains("read as one name")
    );
}

#[test]
fn one_word_is_a_list_of_one() {
    let text = "
tools: sp/e.yaml
toolsets: minimal
http: { allowed_origins: 'https://a.example', jwt: { scopes: read } }
connections:
  - { name: a, dsn: 'postgres://u@h/d', allowed_schemas: public, search_path: 2024 }
  - { name: b, dsn: 'postgres://u@h/d', denied_schemas: hr, allowed_functions: f }
";
    let settings = load_file(text, Overrides::default()).unwrap();
    assert!(matches!(&settings.tools[..], [only] if only.ends_with("sp/e.yaml")));
    assert_eq!(settings.toolsets, ["minimal"]);
    assert_eq!(settings.http.allowed_origins.unwrap(), ["https://a.example"]);
    assert_eq!(settings.http.jwt.unwrap().scopes.unwrap(), ["read"]);
    let [a, b] = &settings.connections[..] else { panic!() };
    assert!(a.policy.allows("public") && !a.policy.allows("hr") && !b.policy.allows("hr"));
    assert_eq!(a.search_path.as_deref().unwrap(), ["2024"]);
    assert_eq!(b.allowed_functions, ["f"]);
}
