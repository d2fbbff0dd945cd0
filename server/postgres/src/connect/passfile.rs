//! Finds a password in a `.pgpass` file.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The password on the first line that matches the host, port, database and user.
///
/// `hosts` holds the names that one server goes by. The error says why a file that exists
/// was not used.
pub(super) fn find(path: &Path, hosts: &[&str], rest: [&str; 3]) -> Result<Option<String>, String> {
    let Ok(metadata) = path.metadata() else { return Ok(None) };
    let shown = path.display();
    if !metadata.is_file() {
        return Err(format!("{shown} was ignored, because it is not a plain file"));
    }
    if metadata.permissions().mode() & 0o077 != 0 {
        return Err(format!(
            "{shown} was ignored, because others may read it: run chmod 600 on it"
        ));
    }
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {shown}: {error}"))?;
    Ok(search(&String::from_utf8_lossy(&bytes), hosts, rest))
}

fn search(text: &str, hosts: &[&str], rest: [&str; 3]) -> Option<String> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.filter(|line| !line.starts_with('#')).find_map(|mut line| {
        let [port, database, user] = rest;
        for wanted in [hosts, &[port], &[database], &[user]] {
            let is_wildcard = line.starts_with("*:");
            let (field, after) = take_field(line);
            if !is_wildcard && !wanted.contains(&field.as_str()) {
                return None;
            }
            line = after?;
        }
        Some(take_field(line).0)
    })
}

/// The text up to the first unescaped colon, and what follows that colon.
fn take_field(line: &str) -> (String, Option<&str>) {
    let mut field = String::new();
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => return (field, Some(characters.as_str())),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            _ => field.push(character),
        }
    }
    (field, None)
}

#[cfg(test)]
mod tests {
    use super::search;

    #[test]
    fn the_first_matching_line_wins() {
        let file = "\u{feff}# *:*:*:*:comment\r\ndb:5432:shop:ann\r\ndb:5432:shop:ann:a\\:b\\\\c\r\n\
                    \\*:*:*:*:star\n\\:\\:1:*:*:*:six\n*:*:*:bob:any host\n";
        let find = |host, user| search(file, &[host], ["5432", "shop", user]);
        assert_eq!(find("db", "ann").as_deref(), Some("a:b\\c"));
        assert_eq!(find("::1", "ann").as_deref(), Some("six"));
        assert_eq!(find("other", "bob").as_deref(), Some("any host"));
        assert_eq!(find("other", "ann"), None);
    }
}
