//! How connection strings and libpq's variables are read.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Parameters, Target};

fn target_with(text: &str, variables: &[(&str, &str)]) -> Result<Target, String> {
    let lookup = |name: &str| variables.iter().find(|v| v.0 == name).map(|v| v.1.to_owned());
    let parameters = Parameters::parse(text).map_err(|error| error.to_string())?;
    Target::new(parameters, &lookup).map_err(|error| error.to_string())
}

fn target(text: &str) -> Result<Target, String> {
    target_with(text, &[])
}

fn random_password(random: &mut fastrand::Rng) -> String {
    let pieces: Vec<_> =
        "@ : / ? # & = , % %41 [ ] ' \\ é 12 Qz Qz Qz".split(' ').chain([" "]).collect();
    (0..random.usize(1..7)).map(|_| *random.choice(&pieces).unwrap()).collect()
}

#[test]
fn both_forms_name_the_same_places() {
    for (text, expected) in [
        ("postgres://u@h", "u@h:5432/u"),
        (" postgresql+asyncpg://u:p@h:1/d?\n", "u@h:1/d"),
        ("postgresql://u@a,[::1]:2,c:3/d", "u@a:5432,[::1]:2,c:3/d"),
        ("postgresql://u@%2Frun%2Fpg/my%20db", "u@%2Frun%2Fpg:5432/my db"),
        ("postgresql:///d?host=/run/pg&user=u&port=7", "u@%2Frun%2Fpg:7/d"),
        ("postgresql://a:p@h?user=me@corp&dbname=d", "me@corp@h:5432/d"),
        ("postgresql://me@corp:a@b#c@h/d", "me@corp@h:5432/d"),
        ("host = a,b port=9 user=u dbname='it\\'s a'", "u@a:9,b:9/it's a"),
        ("hostaddr=10.0.0.1 user=a user=u dbname=''", "u@10.0.0.1:5432/u"),
    ] {
        assert_eq!(target(text).unwrap().to_string(), format!("postgresql://{expected}"));
    }
}

#[test]
fn a_target_can_be_written_down_without_its_password() {
    let url = "postgres://u:secret@h/it's%20a%5C?sslrootcert=system&options=";
    let text = target_with(url, &[("PGPORT", "6")]).unwrap().without_password();
    assert_eq!(text, r"dbname='it\'s a\\' host=h options='' port=6 sslrootcert=system user=u");
    assert_eq!(target(&text).unwrap().without_password(), text);
}

#[test]
fn a_mistake_is_named() {
    for (text, expected) in [
        ("mysql://u:p@h/d?a=b", "not a PostgreSQL connection string"),
        ("postgres://h/d?sslmod=require", "`sslmod` is not a connection parameter"),
        ("host=h hots=h", "`hots` is not a connection parameter"),
        ("postgres://h/d?sslmode=on", "`sslmode` must be one of: disable, allow"),
        ("postgres://h:70000", "port must be a number"),
        ("postgres://[::1/d", "IPv6"),
        ("postgres://u:100%@h", "percent-encode"),
        ("postgres://u:12/34@h/d", "percent-encode"),
        ("host=a,b,c port=1,2", "one port for each"),
        ("host=h user='u", "closing quote"),
        ("host=h sslrootcert=system sslmode=require", "needs sslmode=verify-full"),
        ("host=h sslnegotiation=direct", "needs sslmode=require"),
        ("host=h gssencmode=require", "`gssencmode` must be one of"),
        ("host=h require_auth=md5,!none", "a `!` before each or before none"),
        ("host=h require_auth=scram", "`require_auth` must list some of none, password"),
        ("host=h oauth_issuer=x oauth_client_id=y", "does not support `oauth_issuer`"),
        ("host=h min_protocol_version=3.2", "must be one of: 3.0"),
        ("host=h service=none", "service `none` is not defined"),
    ] {
        let error = target(text).unwrap_err();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn variables_fill_only_the_gaps() {
    let variables =
        [("PGHOST", "other"), ("PGPORT", "6"), ("PGUSER", "v"), ("PGSSLMODE", "verify-ca")];
    let target = target_with("postgresql://h/d", &variables).unwrap();
    assert_eq!(target.to_string(), "postgresql://v@h:6/d");
    assert_eq!(target.sslmode(), "verify-ca");
    assert_eq!(target_with("postgres://h?ssl=true", &variables).unwrap().sslmode(), "require");
    assert_eq!(target_with("host=h requiressl=1", &variables).unwrap().sslmode(), "require");
    assert_eq!(target_with("host=h", &[("PGREQUIRESSL", "1")]).unwrap().sslmode(), "require");
}

#[test]
fn any_escaped_password_arrives_whole() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let password = random_password(&mut random);
        let encoded = utf8_percent_encode(&password, NON_ALPHANUMERIC);
        let quoted = password.replace('\\', "\\\\").replace('\'', "\\'");
        for text in [
            format!("postgres://u:{encoded}@h/d"),
            format!("postgres://u@h/d?password={encoded}&port=1"),
            format!("password='{quoted}' host=h user=u"),
        ] {
            assert_eq!(target(&text).unwrap().0.password.as_ref(), Some(&password), "{text}");
        }
    }
}

#[test]
fn no_part_of_an_unescaped_password_is_shown() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let password = random_password(&mut random);
        for text in [
            format!("postgres://u:{password}@h/d"),
            format!("postgres://u:{password}@h:5?sslmode=require"),
            format!("postgres://u@h/d?password={password}"),
            format!("host=h user=u password={password}"),
        ] {
            let shown = format!("{:?}", target(&text));
            assert!(!shown.contains("Qz") && !shown.contains("12"), "{text}: {shown}");
        }
    }
}

#[test]
fn no_part_of_a_keys_password_is_shown() {
    for text in ["postgres://u@h/d?sslpassword=Z&Z=Z", "host=h sslpassword=Z Z=Z"] {
        let error = target(text).unwrap_err();
        assert!(error.contains("what follows the password") && !error.contains('Z'), "{error}");
    }
}

#[test]
fn a_caller_gets_one_tcp_host_and_nothing_of_ours() {
    let target = Target::for_caller("[::1]", 5, "u", "p", "host=x").unwrap();
    assert_eq!(target.to_string(), "postgresql://u@[::1]:5/host=x");
    assert_eq!(target.0.passfile, None);
    for host in ["", "/tmp", "@abstract", "a,b", "a b", "postgres://h", "h:5432"] {
        assert!(Target::for_caller(host, 5, "u", "p", "d").is_err(), "{host}");
    }
    assert!(Target::for_caller("h", 5, "u", "", "d").is_err());
    assert!(Target::for_caller("h", 0, "u", "p", "d").is_err());
}
