//! Finds the real names that a mistyped one was probably meant to be.

/// Nobody mistypes a longer name, and edit distance is quadratic in the length.
const MAX_NAME_BYTES: usize = 256;
const MAX_SUGGESTIONS: usize = 3;

/// Up to three candidates that resemble `name`, the best first. Case is ignored.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES {
        return Vec::new();
    }
    let name = name.to_lowercase();
    let mut ranked: Vec<_> = candidates
        .into_iter()
        .filter_map(|candidate| Some((rank(&name, &candidate.to_lowercase())?, candidate)))
        .collect();
    ranked.sort_unstable();
    ranked.dedup();
    ranked.into_iter().take(MAX_SUGGESTIONS).map(|(_, candidate)| candidate).collect()
}

/// "did you mean `x`?" for the nearest candidate, or else a list of the candidates.
pub fn suggest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<_> = candidates.into_iter().collect();
    match nearest(name, candidates.iter().copied()).first() {
        Some(best) => format!("did you mean `{best}`?"),
        None if candidates.is_empty() => "remove it".to_owned(),
        None => format!("use one of {}", listed(candidates)),
    }
}

/// Names in backticks, joined with commas. A long list is cut, and says by how many.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(30).map(|name| format!("`{name}`")).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Slips of the finger come first, then names that hold the other, then looser likenesses.
fn rank(name: &str, candidate: &str) -> Option<(u8, usize)> {
    // Nearly every key ends so, and `user_id` is no more like `site_id` or `id` than `user` is.
    match (name.strip_suffix("_id"), candidate.strip_suffix("_id")) {
        (Some(name), Some(candidate)) if name != candidate => return rank(name, candidate),
        (Some(_), None) if candidate == "id" => return None,
        _ => {}
    }
    let distance = strsim::osa_distance(name, candidate);
    let (a, b) = (name.chars().count(), candidate.chars().count());
    let (shorter, longer) = (a.min(b), a.max(b));
    if distance <= (longer / 4).clamp(1, 3) && distance < longer {
        Some((0, distance))
    } else if shorter >= 2 && (holds(candidate, name) || holds(name, candidate)) {
        Some((1, distance))
    } else {
        (distance * 5 <= longer * 2).then_some((2, distance))
    }
}

/// Two letters occur in too many names by chance, so they count only as a whole word.
fn holds(whole: &str, part: &str) -> bool {
    if part.len() > 2 { whole.contains(part) } else { whole.split('_').any(|word| word == part) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_slips_before_names_that_hold_the_word() {
        let tables = ["invoice_line", "invoice", "track", "LineItem"];
        assert_eq!(nearest("invoices", tables), ["invoice"]);
        assert_eq!(nearest("invoic", tables), ["invoice", "invoice_line"]);
        assert_eq!(nearest("lineitem", tables), ["LineItem"]);
        assert_eq!(nearest("trakc", tables), ["track"]);
        assert_eq!(nearest("id", ["track_id", "video"]), ["track_id"]);
        assert!(nearest("user_id", ["id", "site_id"]).is_empty());
        assert!(nearest("zebra", tables).is_empty());
    }
}
