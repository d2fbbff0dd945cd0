//! Tells a client when an edit to the specs has changed what is listed.

use std::sync::Arc;

use pgwright_language::model::{Kind, Spec};
use rmcp::model::{ServerNotification, SubscriptionFilter};
use rmcp::service::{SubscriptionContext, SubscriptionSendError};
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;

use crate::engine::{Catalogue, Engine};

/// The notifications that a client may subscribe to.
pub(super) fn offered() -> SubscriptionFilter {
    SubscriptionFilter::builder()
        .tools_list_changed()
        .prompts_list_changed()
        .resources_list_changed()
        .build()
}

/// Notifies a subscriber, of the protocol's 2026-07-28 revision, until it cancels.
pub(super) async fn to_subscriber(mut changes: Changes, context: SubscriptionContext) {
    let notify = async {
        loop {
            for notification in changes.next().await {
                match context.sink().send(notification).await {
                    Ok(()) | Err(SubscriptionSendError::NotificationNotAccepted(_)) => {}
                    Err(_) => return,
                }
            }
        }
    };
    context.request_context().ct.run_until_cancelled(notify).await;
}

/// Notifies the one client of a stream, of an earlier revision.
pub(super) fn to_session(mut changes: Changes, peer: Peer<RoleServer>) {
    tokio::spawn(async move {
        while !peer.is_transport_closed() {
            for notification in changes.next().await {
                let _ = peer.send_notification(notification).await;
            }
        }
    });
}

/// The catalogue as one client last heard of it.
#[derive(Clone)]
pub(crate) struct Changes {
    current: watch::Receiver<Arc<Catalogue>>,
    told: Arc<Catalogue>,
}

impl Changes {
    pub fn new(engine: &Engine) -> Self {
        let mut current = engine.changes();
        let told = Arc::clone(&current.borrow_and_update());
        Self { current, told }
    }

    /// Waits for the next reload, and gives a notification for each kind of spec that it changed.
    pub async fn next(&mut self) -> Vec<ServerNotification> {
        if self.current.changed().await.is_err() {
            std::future::pending::<()>().await;
        }
        let before =
            std::mem::replace(&mut self.told, Arc::clone(&self.current.borrow_and_update()));
        let all = [
            (Kind::Tool, ServerNotification::ToolListChangedNotification(Default::default())),
            (Kind::Prompt, ServerNotification::PromptListChangedNotification(Default::default())),
            (
                Kind::Resource,
                ServerNotification::ResourceListChangedNotification(Default::default()),
            ),
        ];
        let changed =
            all.into_iter().filter(|(kind, _)| specs(&before, *kind).ne(specs(&self.told, *kind)));
        changed.map(|(_, notification)| notification).collect()
    }
}

fn specs(catalogue: &Catalogue, kind: Kind) -> impl Iterator<Item = &Spec> {
    catalogue.entries().map(|entry| entry.spec()).filter(move |spec| spec.kind == kind)
}
