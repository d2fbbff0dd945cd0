//! What an answer can hold beside its text.

/// Something that follows the text of a reply.
#[derive(Clone, Debug)]
pub enum Attachment {
    /// A picture for the client to show.
    Image {
        /// Such as `image/png`.
        mime_type: &'static str,
        /// The whole file.
        bytes: Vec<u8>,
    },
    /// A file that the client may fetch. Clients from before 2025-06-18 do not get it, so the
    /// text must name it too.
    Link {
        /// Where it is.
        uri: String,
        /// What it is called.
        name: String,
        /// Such as `text/csv`.
        mime_type: &'static str,
        /// Its size.
        bytes: u64,
    },
}
