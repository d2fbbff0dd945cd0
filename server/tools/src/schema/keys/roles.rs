//! The words by which a column says what its parent is to it, and not which table that is.

/// Words with a space between them.
pub(super) struct Words(&'static str);

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.0.split(' ')
    }

    pub fn has(&self, word: &str) -> bool {
        self.iter().any(|own| own == word)
    }
}

/// A column with one of these words in front holds the key of another system.
pub(super) const FOREIGN: Words = Words(
    "external ext remote native foreign legacy upstream provider stripe github google slack \
     facebook salesforce",
);
/// Last words that point at another row of the same table.
pub(super) const SAME_TABLE: Words = Words(
    "parent previous prev next root original ancestor successor predecessor reply of to into from \
     manager supervisor",
);
/// Last words that point at a person.
pub(super) const ROLES: Words = Words(
    "by author owner creator updater updator modifier editor assignee reviewer approver sender \
     recipient receiver actor moderator admin inviter invitee requester requestor reporter resolver \
     subscriber follower followee friend voter granter revoker uploader committer manager supervisor \
     rep buyer seller purchaser poster submitter commenter assigner mentor mentee student teacher \
     instructor tutor coach volunteer impersonator impersonated interviewer interviewee reactor \
     responsible participant attendee organizer collaborator contributor maintainer initiator \
     referrer signer deleter closer blocker viewer reader",
);
/// Tables whose `from_id` and `to_id` are people.
pub(super) const MESSAGES: Words = Words("message mail notification invitation follow");
/// What the table of people is called, the likeliest first.
pub(super) const PEOPLE: Words = Words("user employee person staff member profile");
/// Last words of a table's name that a column may leave out, as `gpx_id` does for `gpx_files`.
pub(super) const HOLDERS: Words = Words("file record entry definition");
