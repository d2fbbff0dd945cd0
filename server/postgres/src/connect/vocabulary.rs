//! What the name of another driver's parameter says about it.

/// Names that only concern another driver's own workings, although they sound like more, or are
/// common enough to be told from the tail of a password. All are in the form of [`plain`].
const HARMLESS: &str = "acquiretimeout assumeminserverversion binaryparameters \
    cancelsignaltimeout characterencoding charset connectionlimit connectionlifetime encoding \
    hostrecheckseconds includeerrordetail keepalive loggerlevel logintimeout logservererrordetail \
    maxpoolsize maximumpoolsize minpoolsize minimumpoolsize persistsecurityinfo pool pooling \
    poolsize pooltimeout preferquerymode preparethreshold rewritebatchedinserts serverversion \
    sslresponsetimeout stringtype supa tcpkeepalive timeout trustservercertificate uselibpqcompat \
    useunicode useserverprepstmts disableserversidecursors serversidebinding queuetarget";

/// The server's settings that a session may change, and the starts of whole families of them.
const SETTINGS: &str = "array_nulls backend_flush_after backslash_quote bytea_output \
    check_function_bodies client_connection_check_interval client_min_messages commit_delay \
    commit_siblings compute_query_id constraint_exclusion createrole_self_grant \
    cursor_tuple_fraction datestyle deadlock_timeout default_statistics_target \
    default_table_access_method default_tablespace default_text_search_config \
    default_toast_compression effective_cache_size effective_io_concurrency \
    escape_string_warning event_triggers exit_on_error extra_float_digits from_collapse_limit \
    geqo hash_mem_multiplier idle_in_transaction_session_timeout idle_session_timeout \
    intervalstyle io_combine_limit jit join_collapse_limit lo_compat_privileges lock_timeout \
    log_duration log_lock_waits log_statement log_temp_files plan_cache_mode \
    quote_all_identifiers random_page_cost recursive_worktable_factor role row_security \
    seq_page_cost session_replication_role standard_conforming_strings synchronize_seqscans \
    synchronous_commit temp_buffers temp_file_limit temp_tablespaces transaction_timeout \
    transform_null_equals wal_compression work_mem xmlbinary xmloption";
const SETTING_FAMILIES: &str = "cpu_ default_transaction_ enable_async enable_bitmap \
    enable_gather enable_hash enable_incremental enable_index enable_material enable_memoize \
    enable_merge enable_nestloop enable_parallel enable_partition enable_seqscan enable_sort \
    enable_tidscan geqo_ gin_ jit_ lc_ log_min_ log_parameter_ maintenance_ max_parallel_ \
    min_parallel_ parallel_ tcp_keepalives_ track_ vacuum_";

/// What a parameter may bear on, with the parts of a name that say so. A part with a `^` counts
/// only at the start of a word, and one with a `$` as well only as a whole word.
const SIGNS: [(&str, &str); 5] = [
    ("TLS", "ssl tls cert encrypt verif secur ^trust ^ca$ ^crl ^cipher"),
    (
        "the user or the role",
        "^user ^role ^login ^auth passw passphrase credential token gss krb kerberos jaas ^iam$",
    ),
    (
        "the server or the database",
        "^host ^port ^server socket ^sock$ database dbname ^db$ catalog replica standby primary \
         ^target endpoint instance cluster project ^proxy ^ssh ^shard ^reference$",
    ),
    ("the schema", "schema searchpath namespace tenant"),
    (
        "a server setting",
        "readonly isolation timezone ^setting ^session ^option ^init ^variable ^runtime",
    ),
];
const STATEMENT_WORDS: &str = "statement query command lock transaction exec read";

/// A name without the case and the separators in which drivers differ.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|c| !"_- ".contains(*c)).flat_map(char::to_lowercase).collect()
}

/// The words of a name, in lower case, whether humps or separators part them.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

pub(super) fn is_harmless(name: &str) -> bool {
    let name = plain(name);
    HARMLESS.split(' ').any(|harmless| harmless == name)
}

/// The name of the server's setting that this is, as drivers such as pgx would pass it on.
pub(super) fn server_setting(name: &str) -> Option<String> {
    let (plain_name, lower) = (plain(name), name.to_lowercase());
    let is_name = lower.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    // A dot marks a setting of an extension, or of the application itself.
    let is_own = lower.split('.').count() == 2 && !lower.split('.').any(str::is_empty);
    let in_family = SETTING_FAMILIES.split(' ').any(|start| lower.starts_with(start));
    let known = SETTINGS.split(' ').find(|setting| plain(setting) == plain_name);
    known.map(str::to_owned).or((is_name && (is_own || in_family)).then_some(lower))
}

/// What it would be unsafe to pass the parameter over for.
pub(super) fn bearing(name: &str) -> Option<&'static str> {
    let (name, words) = (plain(name), words(name));
    let has = |part: &str| match part.strip_prefix('^') {
        None => name.contains(part),
        Some(start) => words.iter().any(|word| match start.strip_suffix('$') {
            Some(whole) => word == whole,
            None => word.starts_with(start),
        }),
    };
    let is_limit = has("timeout") && STATEMENT_WORDS.split(' ').any(has) || has("maxrows");
    let sign = SIGNS.iter().find(|(_, parts)| parts.split(' ').any(has));
    is_limit.then_some("a limit on statements").or(sign.map(|(subject, _)| *subject))
}

/// The one of `known` that this name is probably a slip for.
pub(super) fn slip_of<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    let name = plain(name);
    let distances = known.map(|known| (strsim::osa_distance(&name, &plain(known)), known));
    let near =
        distances.filter(|(distance, known)| *distance <= if known.len() > 6 { 2 } else { 1 });
    near.min().map(|(_, known)| known)
}
