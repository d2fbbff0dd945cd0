//! Reads a config file into settings, with the checks that its schema cannot make.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::Duration;

use pgwright_language::{Diagnostics, Mistake, Source, yaml};

use super::expand::{Expander, Unexpanded};
use super::export::ExportSettings;
use super::file::{ConfigFile, ConnectionSection, LimitKeys};
use super::rules;
use super::session::SessionRules;
use super::settings::{ConnectionSettings, Defaults, Permission, Policy, Settings};
use super::target::{Located, MARK, Place, target};
use super::writes::WriteLimits;

/// Puts what the file says into `settings`, or reports every mistake in it.
pub(super) fn apply_file(path: &Path, settings: &mut Settings) -> Result<(), Diagnostics> {
    let environment = settings.environment.clone();
    let (expander, referenced) = (Expander::default(), RefCell::new(BTreeSet::new()));
    let folder = path.parent().unwrap_or(path);
    let place = Place { folder, environment: &environment, marked: RefCell::default() };
    let expand_variables = |text: &str| {
        let lookup = |name: &str| {
            referenced.borrow_mut().insert(name.to_owned());
            environment.get_even_if_empty(name)
        };
        let expanded = expander.expand(text, lookup).map_err(unexpanded)?;
        let marking =
            |name: &str| if environment.is_from_dotenv(name) { Some(MARK) } else { lookup(name) };
        let marked = Expander::default().expand(text, marking).map_err(unexpanded)?;
        if marked != expanded {
            place.marked.borrow_mut().insert(expanded.clone(), marked);
        }
        Ok(expanded)
    };
    let source = Source::read(path)?;
    let (file, document) = yaml::read::<ConfigFile>(&source, Some(&expand_variables))?;
    let mut mistakes = Diagnostics::default();

    settings.instructions = file.instructions;
    settings.defaults.approve = file.approve;
    settings.approval_timeout =
        file.approval_timeout_s.map_or(settings.approval_timeout, Duration::from_secs);
    let defaults = file.defaults.unwrap_or_default();
    if let Some(wait) = defaults.acquire_timeout_s.and_then(|s| Duration::try_from_secs_f64(s).ok())
    {
        settings.defaults.acquire_timeout = wait;
    }
    if let Err((key, mistake)) = apply_limits(&defaults.limits, &mut settings.defaults) {
        mistakes.push(document.at(&["defaults", key], mistake));
    }
    let mut names = HashSet::new();
    for (index, section) in file.connections.into_iter().enumerate() {
        let index = index.to_string();
        let mut report = |(key, mistake): Located| {
            mistakes.push(document.at(&["connections", &index, key], mistake));
        };
        check_name(&section.name, &mut names).unwrap_or_else(&mut report);
        // Commenting out the last item of the list would otherwise open every schema.
        let allowed = ["connections", &index, "allowed_schemas"];
        if document.mentions(&allowed) && !document.has(&allowed) {
            let message = "`allowed_schemas` has no value, which would allow every schema";
            let help = "list the schemas, write `[]` to allow none, or remove the key to allow all";
            report(("allowed_schemas", Mistake::new("missing_value", message, help)));
        }
        // Likewise, every caller would then run as the role that signs in.
        for keys in [&["session"][..], &["session", "role"], &["session", "settings"]] {
            let path = [&["connections", &index], keys].concat();
            if document.mentions(&path) && !document.has(&path) {
                let message = format!("`{}` has no value", keys.join("."));
                report((
                    "session",
                    Mistake::new("missing_value", message, "fill it in, or remove the key"),
                ));
            }
        }
        // A name may hold a comma, so this is no mistake.
        if section.denied_schemas.iter().flatten().any(|name| name.contains(',')) {
            settings.warnings.push(format!(
                "an item of `denied_schemas` in the connection `{}` holds a comma, and is read as one name; give each schema an item of its own",
                section.name
            ));
        }
        match connection(section, settings.defaults, &place) {
            Ok(connection) => settings.connections.push(connection),
            Err(mistake) => report(mistake),
        }
    }

    if let Some(log_file) = file.log_file {
        settings.audit.path = Some(place.resolve(&log_file));
        settings.audit.is_required = true;
    }
    settings.audit.sql = file.log_sql.unwrap_or_default();
    settings.audit.claims = file.audit_claims.unwrap_or_default();
    settings.tools = file.tools.iter().flatten().map(|path| place.resolve(path)).collect();
    settings.toolsets = file.toolsets.unwrap_or_default();
    settings.embeddings = file.embeddings.unwrap_or_default();
    let own_part = |text: &Option<String>| text.as_deref().map(|text| place.own_part(text));
    let is_url_filed = own_part(&settings.embeddings.url) != settings.embeddings.url;
    let is_key_filed = own_part(&settings.embeddings.api_key).as_deref() == Some(MARK);
    settings.keep_key_from_dotenv_url(is_url_filed, is_key_filed);
    settings.export = ExportSettings {
        dir: file.export_dir.map(|dir| place.resolve(&dir)),
        byte_limit: file.export_byte_limit,
        timeout: file.export_timeout_ms.map(Duration::from_millis),
    };
    settings.http = file.http.unwrap_or_default();
    settings.referenced_variables = referenced.take();
    mistakes.or(())
}

fn unexpanded(cause: Unexpanded) -> Mistake {
    match cause {
        Unexpanded::Unset(name) => {
            let help = format!("set it where pgwright starts, or write ${{{name}:-a default}}");
            Mistake::new("unset_variable", format!("the variable {name} is not set"), help)
        }
        Unexpanded::TooLarge => Mistake::new(
            "too_large",
            "the variables add over 1 MiB to the file",
            "shorten their values",
        ),
    }
}

fn apply_limits(keys: &LimitKeys, defaults: &mut Defaults) -> Result<(), Located> {
    let limits = defaults.limits.with(keys.row_limit, keys.byte_limit, keys.cell_limit);
    *defaults = Defaults {
        limits,
        statement_timeout: keys
            .statement_timeout_ms
            .map_or(defaults.statement_timeout, Duration::from_millis),
        export_timeout: keys
            .statement_timeout_ms
            .map_or(defaults.export_timeout, Duration::from_millis),
        writes: WriteLimits {
            max_changed_rows: keys.max_changed_rows.or(defaults.writes.max_changed_rows),
            lock_timeout: keys
                .lock_timeout_ms
                .map_or(defaults.writes.lock_timeout, Duration::from_millis),
            maintenance_timeout: keys
                .maintenance_timeout_ms
                .map_or(defaults.writes.maintenance_timeout, Duration::from_millis),
        },
        approve: keys.approve.or(defaults.approve),
        ..*defaults
    };
    if keys.cell_limit.is_some_and(|cell_limit| cell_limit > limits.bytes) {
        let message = format!("`cell_limit` is above `byte_limit`, which is {}", limits.bytes);
        let mistake = Mistake::new("out_of_range", message, "lower it, or raise `byte_limit`");
        return Err(("cell_limit", mistake));
    }
    Ok(())
}

fn check_name(name: &str, taken: &mut HashSet<String>) -> Result<(), Located> {
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let mistake = if !is_valid {
        let help = "start with a letter or `_`, and go on with letters, digits, `_` and `-`";
        Mistake::new("invalid_name", "this is not a valid name for a connection", help)
    } else if !taken.insert(name.to_owned()) {
        let message = format!("the connection name `{name}` is a duplicate");
        Mistake::new("duplicate_name", message, "give each connection a name of its own")
    } else {
        return Ok(());
    };
    Err(("name", mistake))
}

fn connection(
    section: ConnectionSection,
    mut defaults: Defaults,
    place: &Place,
) -> Result<ConnectionSettings, Located> {
    let target = target(&section, place)?;
    apply_limits(&section.limits, &mut defaults)?;
    let rules = rules::of_section(&section)?;
    let base = ConnectionSettings::for_caller(section.name, target, &defaults);

    let pool = section.pool.unwrap_or_default();
    let pool_min = pool.min_size.unwrap_or(1);
    let pool_max = pool.max_size.unwrap_or(base.pool_max.max(pool_min));
    if pool_min > pool_max {
        let message = "`pool.min_size` is above `pool.max_size`";
        return Err(("pool", Mistake::new("out_of_range", message, "lower `min_size`")));
    }
    let session = section.session;
    session.as_ref().map_or(Ok(()), SessionRules::check).map_err(|mistake| ("session", mistake))?;
    let lower_case = |names: Vec<String>| names.iter().map(|name| name.to_lowercase()).collect();
    let permission = section.access.unwrap_or_default();
    Ok(ConnectionSettings {
        description: section.description,
        permission,
        refuse_privileged_role: permission == Permission::Read
            && section.allow_privileged_role != Some(true),
        allowed_functions: section.allowed_functions.unwrap_or_default(),
        policy: Policy {
            allowed: section.allowed_schemas.map(lower_case),
            denied: section.denied_schemas.map(lower_case).unwrap_or_default(),
            rules,
            has_tenants: session.as_ref().is_some_and(SessionRules::depends_on_claims),
        },
        refuse_unbound_role: section.allow_privileged_role != Some(true)
            && session.as_ref().is_some_and(SessionRules::depends_on_claims),
        session,
        pooler: section.pooler.unwrap_or_default(),
        search_path: section.search_path,
        pool_min,
        pool_max,
        rate_limit_per_minute: section.rate_limit_per_minute,
        caller_rate_limit_per_minute: section.caller_rate_limit_per_minute,
        scopes: section.scopes.unwrap_or_default(),
        ..base
    })
}
