//! The functions that no caller may run, and the volatile ones that any caller may.

use pgwright_postgres::sql::checks::{Form, Invocation};
use pgwright_postgres::{Error, Reason};

const FILES: &str = "reads or writes the server's files";
const LARGE_OBJECTS: &str = "works on large objects";
const OTHER_SERVERS: &str = "reaches another server";
const LOCKS: &str = "takes or releases a lock";
const SESSIONS: &str = "signals other sessions";
const SETTINGS: &str = "changes the session";
const SEQUENCES: &str = "changes a sequence";
const SERVER: &str = "changes the server's state";
const UNMASKED: &str = "can show a password, which its view would mask";
pub(super) const HIDDEN_SQL: &str =
    "runs SQL or reads a table that is named in a string, which the gate cannot see";

/// Reads any setting, the secret ones too.
pub(super) const SETTING_READER: &str = "current_setting";

/// Names by what they do. A `*` at the end stands for any ending.
const DENIED: &[(&str, &[&str])] = &[
    (
        FILES,
        &[
            "pg_read_file*",
            "pg_read_binary_file",
            "pg_stat_file",
            "pg_ls_*",
            "pg_file_*",
            "pg_logdir_ls",
            "pg_hba_file_rules",
            "pg_ident_file_mappings",
            "pg_show_all_file_settings",
            "get_raw_page",
            "bt_page_items",
            "pg_get_wal_record*",
            "pg_get_wal_block_info",
        ],
    ),
    (LARGE_OBJECTS, &["lo_*", "loread", "lowrite"]),
    (
        OTHER_SERVERS,
        &[
            "dblink*",
            "postgres_fdw_disconnect*",
            "run_command_on_*",
            "master_run_on_worker",
            "citus_run_local_command",
            "worker_save_query_explain_analyze",
            "gp_execute_on_server",
        ],
    ),
    (
        UNMASKED,
        &[
            "pg_stat_get_activity",
            "pg_stat_get_backend_activity",
            "pg_stat_statements",
            "pg_stat_monitor_internal",
            "pg_show_all_settings",
            "citus_stat_activity",
            "citus_stat_statements",
        ],
    ),
    (LOCKS, &["pg_advisory_*", "pg_try_advisory_*"]),
    (
        SESSIONS,
        &[
            "pg_notify",
            "pg_terminate_backend",
            "pg_cancel_backend",
            "pg_log_backend_memory_contexts",
        ],
    ),
    (SETTINGS, &["set_config", "setseed", "set_limit", "hypopg_create_index", "hypopg_hide_index"]),
    (SEQUENCES, &["nextval", "setval"]),
    (
        SERVER,
        &[
            "pg_reload_conf",
            "pg_rotate_logfile*",
            "pg_promote",
            "pg_switch_wal",
            "pg_create_restore_point",
            "pg_backup_*",
            "pg_start_backup",
            "pg_stop_backup",
            "pg_wal_replay_pause",
            "pg_wal_replay_resume",
            "pg_logical_*",
            "pg_create_logical_*",
            "pg_create_physical_*",
            "pg_copy_logical_*",
            "pg_copy_physical_*",
            "pg_drop_replication_slot",
            "pg_replication_slot_advance",
            "pg_sync_replication_slots",
            "pg_replication_origin_*",
            "pg_log_standby_snapshot",
            "pg_stat_reset*",
            "pg_stat_statements_reset",
            "pg_restore_*",
            "pg_clear_*",
            "pg_import_system_collations",
            "pg_nextoid",
            "binary_upgrade_*",
            "brin_summarize_*",
            "brin_desummarize_range",
            "gin_clean_pending_list",
        ],
    ),
    (
        HIDDEN_SQL,
        &[
            "query_to_xml*",
            "cursor_to_xml*",
            "table_to_xml*",
            "schema_to_xml*",
            "database_to_xml*",
            "gp_dist_random",
            "worker_partition_query_result",
            "create_intermediate_result",
            "broadcast_intermediate_result",
            "read_intermediate_result*",
            "fetch_intermediate_results",
            "worker_partial_agg*",
            "worker_binary_partial_agg*",
            "coord_combine_agg*",
            "coord_binary_combine_agg*",
            "ts_stat",
            "crosstab*",
            "connectby",
            "xpath_table",
            "st_findextent",
            "st_find_extent",
            "st_mapalgebra*",
            "_st_mapalgebra",
            "st_retile",
        ],
    ),
];

/// Functions that read the statistics of a column which is named in a string.
pub(super) const READ_STATISTICS: [&str; 6] = [
    "st_estimatedextent",
    "st_estimated_extent",
    "_postgis_stats",
    "_postgis_selectivity",
    "_postgis_join_selectivity",
    "_postgis_index_extent",
];

/// Volatile functions without an effect, when PostgreSQL or an extension defines them.
pub(super) const HARMLESS: &[&str] = &[
    "random",
    "random_normal",
    "array_sample",
    "array_shuffle",
    "gen_random_uuid",
    "uuidv4",
    "uuidv7",
    "uuid_generate_v1",
    "uuid_generate_v1mc",
    "uuid_generate_v4",
    "gen_random_bytes",
    "gen_salt",
    "normal_rand",
    "st_generatepoints",
    "clock_timestamp",
    "timeofday",
    // `AT TIME ZONE` calls it, and PostgreSQL 14 marks one of its forms volatile.
    "timezone",
    "pg_sleep",
    "pg_sleep_for",
    "pg_sleep_until",
    "pg_relation_size",
    "pg_total_relation_size",
    "pg_table_size",
    "pg_indexes_size",
    "citus_relation_size",
    "citus_table_size",
    "citus_total_relation_size",
    "citus_shard_sizes",
    "pg_database_size",
    "pg_tablespace_size",
    "pg_partition_tree",
    "pg_partition_ancestors",
    "pg_sequence_last_value",
    "currval",
    "lastval",
    "pg_get_sequence_data",
    "current_query",
    "pg_is_in_recovery",
    "pg_is_in_backup",
    "pg_is_wal_replay_paused",
    "pg_get_wal_replay_pause_state",
    "pg_current_wal_lsn",
    "pg_current_wal_insert_lsn",
    "pg_current_wal_flush_lsn",
    "pg_last_wal_receive_lsn",
    "pg_last_wal_replay_lsn",
    "pg_last_xact_replay_timestamp",
    "pg_blocking_pids",
    "pg_safe_snapshot_blocking_pids",
    "pg_lock_status",
    "pg_prepared_xact",
    "pg_xact_status",
    "txid_status",
    "pg_xact_commit_timestamp",
    "pg_xact_commit_timestamp_origin",
    "pg_last_committed_xact",
    "pg_get_multixact_members",
    "pg_control_system",
    "pg_control_checkpoint",
    "pg_control_init",
    "pg_control_recovery",
    "pg_notification_queue_usage",
    "pg_jit_available",
    "pg_collation_actual_version",
    "pg_database_collation_actual_version",
    "pg_get_wait_events",
    "pg_stat_statements_info",
    "pg_stat_get_xact_numscans",
    "pg_stat_get_xact_tuples_inserted",
    "pg_stat_get_xact_tuples_updated",
    "pg_stat_get_xact_tuples_deleted",
    "pg_stat_get_xact_tuples_returned",
    "pg_stat_get_xact_tuples_fetched",
    "pg_stat_get_xact_tuples_hot_updated",
    "pg_stat_get_xact_tuples_newpage_updated",
    "pg_stat_get_xact_blocks_fetched",
    "pg_stat_get_xact_blocks_hit",
    "pg_stat_get_xact_function_calls",
    "pg_stat_get_xact_function_self_time",
    "pg_stat_get_xact_function_total_time",
    "pg_stat_have_stats",
    "pg_stat_clear_snapshot",
    "pg_stat_get_io",
    "pg_buffercache_pages",
    "pg_buffercache_summary",
    "pgstattuple",
    "pgstattuple_approx",
    "pgstatindex",
    "pgstatginindex",
    "pg_relpages",
    "amvalidate",
    "st_clusterkmeans",
    "st_symmetricdifference",
    "st_rotation",
    "st_setvalue",
    "st_setbandnodatavalue",
    // Aggregates whose steps are volatile for want of a label.
    "st_collect",
    "st_makeline",
    "st_polygonize",
    "st_clusterintersecting",
    "st_clusterwithin",
    "st_coverageunion",
    "st_asrasteragg",
    "int_array_aggregate",
    "ssl_is_used",
    "ssl_version",
    "ssl_cipher",
    "ssl_client_cert_present",
    "ssl_client_serial",
    "ssl_client_dn",
    "ssl_issuer_dn",
    "ssl_client_dn_field",
    "ssl_issuer_field",
    "ssl_extension_info",
    "pgp_sym_encrypt",
    "pgp_sym_encrypt_bytea",
    "pgp_pub_encrypt",
    "pgp_pub_encrypt_bytea",
    "fips_mode",
    "pg_get_backend_memory_contexts",
    "pg_current_logfile",
    "pg_visibility",
    "pg_visibility_map",
    "pg_visibility_map_summary",
    "pg_freespace",
    "pgrowlocks",
    "pgstathashindex",
    "pg_buffercache_usage_counts",
    "postgres_fdw_get_connections",
    "pg_stat_get_backend_io",
    "pg_stat_get_backend_wal",
    "pg_stat_get_recovery_prefetch",
    "pg_get_shmem_allocations",
    "pg_get_loaded_modules",
    "pg_get_aios",
    "pg_get_wal_resource_managers",
    "pg_get_wal_summarizer_state",
    "pg_available_wal_summaries",
    "pg_show_replication_origin_status",
    "pg_isolation_test_session_is_blocked",
    "pg_check_frozen",
    "pg_check_visible",
    "bt_metap",
    "bt_page_stats",
    "bt_multi_page_stats",
];

/// What a denied function does, or `None` if it is not denied.
pub(super) fn danger(name: &str, arguments: usize) -> Option<&'static str> {
    // Only this form of `ts_rewrite` takes a query.
    if name == "ts_rewrite" && arguments == 2 {
        return Some(HIDDEN_SQL);
    }
    // Cloudberry's parser takes this name in any case, quoted or not.
    let name = if name.eq_ignore_ascii_case("gp_dist_random") { "gp_dist_random" } else { name };
    let matches = |pattern: &&str| {
        pattern.strip_suffix('*').map_or(name == *pattern, |start| name.starts_with(start))
    };
    DENIED.iter().find(|(_, patterns)| patterns.iter().any(matches)).map(|(danger, _)| *danger)
}

pub(super) fn denied(name: &str, danger: &str) -> Error {
    Error::refused(Reason::DisallowedFunction, format!("`{name}` {danger}")).with_hint(match danger
    {
        UNMASKED => "Read the view: pg_stat_activity, pg_stat_statements or pg_settings.",
        _ => "Write the query without it.",
    })
}

pub(super) fn unmaskable_setting() -> Error {
    Error::refused(Reason::ProtectedColumn, "a setting that may be secret cannot be masked here")
        .with_hint("Call current_setting(name) in the select list or the WHERE clause of a query.")
}

/// Whether a call follows the search path to a function that a migration may well put first.
pub(super) fn may_be_displaced(call: &Invocation) -> bool {
    const EVERYDAY: [&str; 24] = [
        "count",
        "sum",
        "avg",
        "min",
        "max",
        "array_agg",
        "string_agg",
        "json_agg",
        "jsonb_agg",
        "row_number",
        "rank",
        "lower",
        "upper",
        "length",
        "concat",
        "format",
        "round",
        "abs",
        "now",
        "date_trunc",
        "to_char",
        "to_jsonb",
        "unnest",
        "current_setting",
    ];
    call.form == Form::Call && call.schema.is_none() && !EVERYDAY.contains(&call.name.as_str())
}
