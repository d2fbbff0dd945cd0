//! Keys that no one declared, and paths ranked by what they mean.

use std::collections::BTreeSet;

use super::joins::paths;
use super::*;

/// Each inferred key, as `child.column parent`.
fn inferred(db: &Database) -> BTreeSet<String> {
    let reply = db.mcp(&[]).call_json("schema_map", json!({}));
    let mut found = BTreeSet::new();
    for (table, keys) in
        texts(&reply, "table").iter().zip(reply.column("references").as_array().unwrap())
    {
        for key in keys.as_array().unwrap().iter().filter(|key| key["inferred"] == true) {
            let column = key["columns"].as_array().unwrap().last().unwrap().as_str().unwrap();
            found.insert(
                format!("{table}.{column} {}", key["table"].as_str().unwrap()).replace('"', ""),
            );
        }
    }
    found
}

/// Tables are written as `name(columns)`, and a column without a type is an integer.
#[track_caller]
fn infers(tables: &str, expected: &str) {
    let create = |table: &str| {
        let (name, columns) = table.trim().trim_end_matches(')').split_once('(').unwrap();
        let typed = |column: &str| match column.trim().strip_prefix('*') {
            Some(key) => format!("{key} int PRIMARY KEY"),
            None if column.trim().contains(' ') => column.to_owned(),
            None => format!("{column} int"),
        };
        format!(
            "CREATE TABLE {name} ({});",
            columns.split(',').map(typed).collect::<Vec<_>>().join(",")
        )
    };
    let db = Database::new(&tables.split(';').map(create).collect::<String>());
    assert_eq!(inferred(&db), expected.split(',').map(|key| key.trim().to_owned()).collect());
}

#[test]
fn infers_the_keys_of_rails() {
    infers(
        "users(*id); people(*id); categories(*id, parent_id); taxa(*id); oauth_applications(*id); posts(*id);
         trips_posts(trip_id, post_id); trips(*id, post_id, person_id, category_id, taxon_id, application_id,
           author_id, last_post_id, external_user_id, user_id uuid, posts, request_id);
         bans(*id, banner_id, provider_id); messages(*id, from_id)",
        "categories.parent_id categories, trips_posts.trip_id trips, trips_posts.post_id posts, trips.post_id posts,
         trips.person_id people, trips.category_id categories, trips.taxon_id taxa, trips.author_id users,
         trips.application_id oauth_applications, trips.last_post_id posts, bans.banner_id users, messages.from_id users",
    );
}

#[test]
fn infers_the_keys_of_django() {
    infers(
        "auth_user(*id); auth_group(*id); auth_user_groups(*id, user_id, group_id); catalog_product(*id);
         shop_order(*id, user_id); shop_orderitem(*id, order_id, product_id); shop_refund(*id, order_item_id);
         catalog_book(*product_ptr_id)",
        "auth_user_groups.user_id auth_user, auth_user_groups.group_id auth_group, shop_order.user_id auth_user,
         shop_orderitem.order_id shop_order, shop_orderitem.product_id catalog_product,
         shop_refund.order_item_id shop_orderitem, catalog_book.product_ptr_id catalog_product",
    );
}

#[test]
fn infers_django_models_whose_words_run_together_and_its_content_types() {
    infers(
        "django_content_type(*id); auth_user(*id); net_role(*id); rack_devicerole(*id); rack_port(*id);
         rack_device(*id, role_id, port_a_id); rack_note(*id, assigned_object_type_id, assigned_object_id)",
        "rack_device.role_id rack_devicerole, rack_device.port_a_id rack_port,
         rack_note.assigned_object_type_id django_content_type",
    );
}

#[test]
fn a_junction_is_no_parent_and_a_numbered_type_leaves_the_owner_open() {
    infers(
        "shop_users(*id); shop_roles(*id); shop_roles_users(role_id, user_id); lieux(*id); gpx_files(*id);
         visits(*id, user_id, mentor_id, lieu_id, gpx_id, owner_id, owner_type)",
        "shop_roles_users.role_id shop_roles, shop_roles_users.user_id shop_users, visits.user_id shop_users,
         visits.mentor_id shop_users, visits.lieu_id lieux, visits.gpx_id gpx_files",
    );
}

#[test]
fn neither_an_ordinary_type_column_nor_old_orphans_cost_a_key() {
    let db = Database::new(
        "CREATE TABLE products AS SELECT generate_series(1, 9) id; CREATE TABLE subscriptions AS TABLE products;
         CREATE TABLE lines AS SELECT id product_id, (ARRAY['physical', 'digital', 'subscription'])[id % 3 + 1] product_type FROM products;
         CREATE TABLE sessions (id int PRIMARY KEY); INSERT INTO sessions SELECT generate_series(301, 5000);
         CREATE TABLE views AS SELECT n / 10 session_id FROM generate_series(10, 50000) n; ANALYZE",
    );
    let expected = ["lines.product_id products", "views.session_id sessions"];
    assert_eq!(inferred(&db), expected.map(str::to_owned).into());
}

#[test]
fn the_table_that_is_made_to_join_two_comes_first_also_where_none_has_rows() {
    let others =
        (1..16).map(|n| format!("CREATE TABLE log{n}_entries (story_id int, tag_id int);"));
    let db = Database::new(&format!(
        "CREATE TABLE stories (id int PRIMARY KEY); CREATE TABLE tags (id int PRIMARY KEY); {}
         CREATE TABLE story_tag_votes (story_id int, tag_id int); CREATE TABLE story_tags (story_id int, tag_id int)",
        others.collect::<String>()
    ));
    assert_contains(&paths(&mut db.mcp(&[]), &["stories", "tags"]).0[0], "JOIN story_tags ");
}

#[test]
fn infers_the_keys_of_prisma() {
    infers(
        r#""User"(*id); "Tag"(*id); "BlogPost"(*id, "authorId", "userId"); "_BlogPostToTag"("A", "B")"#,
        "BlogPost.authorId User, BlogPost.userId User, _BlogPostToTag.A BlogPost, _BlogPostToTag.B Tag",
    );
}

#[test]
fn infers_the_keys_of_a_warehouse() {
    infers(
        "dim_store(store_key); dim_date(date_key); fact_sales(store_key, ship_date_key, units);
         customer(*c_custkey); orders(*o_orderkey, o_custkey); genre(genreid); track(genreid)",
        "fact_sales.store_key dim_store, fact_sales.ship_date_key dim_date, orders.o_custkey customer, track.genreid genre",
    );
}

#[test]
fn infers_columns_that_are_named_just_as_their_table() {
    infers(
        "area(*id, parent); tag(*id); artist(*id, area, begin_area, rating); artist_tag(artist, tag);
         artist_tag_vote(artist, tag)",
        "area.parent area, artist.area area, artist.begin_area area, artist_tag.artist artist, artist_tag.tag tag,
         artist_tag_vote.artist artist, artist_tag_vote.tag tag",
    );
}

#[test]
fn rows_refute_a_guess_and_name_the_tables_of_a_pair() {
    let found = inferred(billing());
    assert!(found.contains("subscriptions.customer_id customers"), "{found:?}");
    assert!(!found.contains("webhooks.customer_id customers"), "{found:?}");
    let (clauses, notes) = paths(&mut billing().mcp(&[]), &["remarks", "customers"]);
    assert_contains(
        &clauses[0],
        "customers.id = remarks.subject_id AND remarks.subject_type = 'Crm::Customer'",
    );
    assert_contains(notes, "is inferred (20 of 20 sampled values match)");
}

#[test]
fn a_pair_does_not_join_two_of_its_tables() {
    let (clauses, _) = paths(&mut billing().mcp(&[]), &["customers", "invoices"]);
    assert_contains(&clauses[0], "JOIN invoice_subscriptions");
    assert_lacks(clauses.concat(), "remarks");
}

#[test]
fn a_pair_needs_no_statistics() {
    let db = Database::new(
        "CREATE TABLE posts (id int PRIMARY KEY); INSERT INTO posts VALUES (1);
         CREATE TABLE likes (likeable_type text, likeable_id int); INSERT INTO likes VALUES ('Post', 1)",
    );
    let (clauses, _) = paths(&mut db.mcp(&[]), &["likes", "posts"]);
    assert_eq!(
        clauses,
        ["FROM likes\nJOIN posts ON posts.id = likes.likeable_id AND likes.likeable_type = 'Post'"]
    );
}

#[test]
fn the_first_path_gives_the_right_sums_and_the_one_through_the_tenant_comes_last() {
    let declared = Database::new(BILLING);
    for key in inferred(&declared).iter().filter(|key| !key.starts_with("remarks")) {
        let [child, column, parent] = key.split(['.', ' ']).collect::<Vec<_>>()[..] else {
            panic!("{key}")
        };
        declared.execute(&format!(
            "ALTER TABLE {child} ADD FOREIGN KEY ({column}) REFERENCES {parent}"
        ));
    }
    for db in [billing(), &declared] {
        let (clauses, notes) = paths(&mut db.mcp(&[]), &["plans", "invoices"]);
        let total = |from: &str| db.value(&format!("SELECT sum(amount_cents) {from}"));
        assert_eq!(total(&clauses[0]), total("FROM invoices"));
        assert_contains(&clauses[0], "AND subscriptions.organization_id = plans.organization_id");
        assert_contains(notes, "invoices.plan_id is always null");

        let (clauses, notes) = paths(&mut db.mcp(&[]), &["plans", "webhooks"]);
        assert_contains(&clauses[0], "JOIN organizations");
        assert_contains(notes, "meet only at their shared parent organizations");

        let (clauses, notes) = paths(&mut db.mcp(&[]), &["plans", "customers"]);
        assert_contains(&clauses[0], "JOIN subscriptions");
        assert_contains(clauses.last().unwrap(), "JOIN organizations");
        assert_contains(notes, "sums and counts are inflated");
    }
}

#[test]
fn the_tenant_is_no_condition_where_it_would_lose_rows() {
    let db = Database::new(BILLING);
    db.execute("UPDATE plans SET organization_id = 0");
    let (clauses, _) = paths(&mut db.mcp(&[]), &["subscriptions", "plans"]);
    assert_eq!(db.value(&format!("SELECT count(*) {}", clauses[0])), "200");
}
