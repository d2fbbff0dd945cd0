//! Serves the page's files, which are part of the program.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse};

macro_rules! files {
    ($($media_type:literal: $($name:literal),+;)+) => {
        &[$($(($name, $media_type, include_str!(concat!("page/", $name))),)+)+]
    };
}

/// Each file's name, media type and text.
const FILES: &[(&str, &str, &str)] = files! {
    "image/svg+xml": "icon.svg";
    "text/css; charset=utf-8": "diagram.css", "layout.css", "parts.css", "theme.css";
    "text/javascript; charset=utf-8":
        "api.js", "app.js", "ask.js", "audit.js", "diagram.js", "dom.js", "form.js", "grid.js",
        "neighbours.js", "picker.js", "reply.js", "schema.js", "specs.js", "sql.js", "tools.js";
};

pub async fn index() -> Html<&'static str> {
    Html(include_str!("page/index.html"))
}

pub async fn named(
    Path((_, name)): Path<(String, String)>,
) -> Result<impl IntoResponse, StatusCode> {
    let (_, media_type, text) =
        FILES.iter().find(|(own, ..)| *own == name).ok_or(StatusCode::NOT_FOUND)?;
    Ok(([(CONTENT_TYPE, *media_type)], *text))
}
