//! The terminal as a call's client: it shows progress, and asks the person who sits at it.

use std::io::{IsTerminal, stderr, stdin};

use indicatif::{ProgressBar, ProgressStyle};
use pgwright_runtime::engine::{Answer, Asking, Client, Progress};

/// A client that uses standard error, so that standard output holds only the reply. Clear the bar
/// before that is printed.
pub fn client() -> anyhow::Result<(Client, ProgressBar)> {
    let style = ProgressStyle::with_template("{bar:20} {wide_msg}")?;
    let bar = ProgressBar::no_length().with_style(style);
    let mut client = Client { name: Some("pgwright call".to_owned()), ..Client::default() };
    if stderr().is_terminal() {
        let bar = bar.clone();
        client.progress = Some(Box::new(move |Progress { done, total, message }| {
            total.into_iter().for_each(|total| bar.set_length(total));
            bar.set_position(done);
            bar.set_message(message.replace(char::is_control, " "));
        }));
    }
    // A pipe is no person, whatever it holds.
    if stdin().is_terminal() {
        let bar = bar.clone();
        client.asking = Asking::Waiting(Box::new(move |question| {
            bar.finish_and_clear();
            eprint!("{question}\n\nApprove? [y/N] ");
            Box::pin(async {
                tokio::task::spawn_blocking(read_answer).await.unwrap_or(Answer::Unanswered)
            })
        }));
    }
    Ok((client, bar))
}

fn read_answer() -> Answer {
    match stdin().lines().next() {
        Some(Ok(line)) if ["y", "yes"].contains(&line.trim().to_lowercase().as_str()) => {
            Answer::Accepted
        }
        Some(Ok(_)) => Answer::Declined,
        Some(Err(_)) | None => Answer::Dismissed,
    }
}
