//! Plans scripts: asks the catalog about the names in them, and then follows them statement by
//! statement.
//!
//! Invariant: nothing of a script runs, and the catalog is asked at most twice.

use super::catalog::{Catalog, Wants, body_of};
use super::plan::Step;
use super::planner::Planner;
use super::shape::{self, Alone};
use super::statements;
use super::syntax::{self, word};
use super::text::Text;
use super::transaction::Held;
use crate::tree::{self, Node};
use crate::{Policy, tokens};
use pgwright_postgres::Result;
use pgwright_postgres::result::Table;
use pgwright_postgres::sql::Statement;

/// The longest name that PostgreSQL keeps.
const NAME_BYTES: usize = 63;

/// Scripts that are being planned. Each follows those before it.
pub struct Planning<'s> {
    scripts: Vec<&'s str>,
    /// Whether each script is known to run as one transaction.
    is_wrapped: bool,
    wants: Wants,
    has_asked_twice: bool,
}

impl<'s> Planning<'s> {
    /// With `is_wrapped`, each script runs as one transaction. Otherwise its own `BEGIN` decides.
    pub fn new(is_wrapped: bool) -> Self {
        Self { scripts: Vec::new(), is_wrapped, wants: Wants::default(), has_asked_twice: false }
    }

    /// Adds a script, which must parse. Gives the number of its statements.
    pub fn add(&mut self, script: &'s str) -> Result<usize> {
        let (found, count) = tree::with_statements(script, |all| Ok((wants_of(all), all.len())))?;
        self.wants.words.extend(found.words);
        self.wants.follows_keys |= found.follows_keys;
        self.scripts.push(script);
        Ok(count)
    }

    /// The statements to run next. [`Self::answer`] takes the result of the last.
    pub fn questions(&self) -> Vec<Statement> {
        // To compile so large a query would take a hundred times as long as to run it.
        let interpreted = Statement::new("SELECT pg_catalog.set_config('jit', 'off', true)", []);
        vec![interpreted, self.wants.statement()]
    }

    /// The plan, or `None` if there is one more question.
    pub fn answer(&mut self, answer: &Table, policy: &Policy) -> Result<Option<Vec<Step>>> {
        let before = Catalog::read(answer)?;
        let (mut catalog, mut wants, mut steps) = (before.clone(), self.wants.clone(), Vec::new());
        let bodies =
            before.functions.iter().filter_map(|function| body_of(function.body.as_deref()?));
        wants.words.extend(bodies.flat_map(|body| body.words()));
        for (index, script) in self.scripts.iter().enumerate() {
            let followed = tree::with_statements(script, |all| {
                let mut follower = Follower {
                    before: &before,
                    catalog: catalog.clone(),
                    wants: wants.clone(),
                    policy,
                    is_first: index == 0,
                };
                let steps = follower.follow(script, all, self.is_wrapped)?;
                Ok((steps, follower.catalog, follower.wants))
            })?;
            steps.extend(followed.0.into_iter().map(|step| Step { script: index, ..step }));
            (catalog, wants) = (followed.1, followed.2);
        }
        let is_complete = wants == self.wants || std::mem::replace(&mut self.has_asked_twice, true);
        self.wants = wants;
        Ok(is_complete.then_some(steps))
    }
}

/// Every word of the statements that could be a name. Values are none, except those of a setting.
fn wants_of(all: &[Node<'_>]) -> Wants {
    let mut wants = Wants::default();
    for root in all.iter().map(|raw| raw.get("stmt")) {
        wants.follows_keys |= syntax::cascades(root.get("TruncateStmt"));
        syntax::visit(root, &mut |key, node| {
            wants
                .words
                .extend(node.text().filter(|text| text.len() <= NAME_BYTES).map(str::to_owned));
            key != "A_Const" || root.has("VariableSetStmt")
        });
    }
    wants
}

struct Follower<'f> {
    before: &'f Catalog,
    catalog: Catalog,
    wants: Wants,
    policy: &'f Policy,
    is_first: bool,
}

impl Follower<'_> {
    fn follow(&mut self, script: &str, all: &[Node<'_>], is_wrapped: bool) -> Result<Vec<Step>> {
        let tokens = tokens::significant(script)?;
        let mut rest = Text::new(script, &tokens);
        // A script that begins its own transactions is not wrapped in another.
        let has_control = all.iter().any(|raw| raw.get("stmt").has("TransactionStmt"));
        let (mut held, mut at_begin) = (Held::new(is_wrapped), None);
        let (mut steps, mut line, mut counted) = (Vec::new(), 1, 0);
        for (raw, number) in all.iter().zip(1..) {
            let (root, start) = (raw.get("stmt"), raw.get("stmt_location").size());
            let end =
                if raw.has("stmt_len") { start + raw.get("stmt_len").size() } else { script.len() };
            let text;
            (text, rest) = rest.split_at_byte(start).1.split_at_byte(end);
            let first = text.tokens().first().map_or(start, |token| token.span.start);
            line += script
                .get(std::mem::replace(&mut counted, first)..first)
                .map_or(0, |own| own.matches('\n').count());

            let mut planner =
                Planner::new(&mut self.catalog, &mut self.wants, self.policy, text, self.is_first);
            statements::judge(&mut planner, root);
            let mut step = Step { number, line, ..planner.step };
            let (kind, node) = syntax::unwrapped(root);
            let runs_alone = shape::alone(kind, node).map(Alone::keyword);
            self.is_first &= root.has("TransactionStmt") || root.has("VariableSetStmt");
            self.hide(&mut step);

            if let Some(what) = runs_alone.filter(|_| all.len() > 1) {
                step.notes.push(match held.is_certain {
                    true => format!("It will fail: {what} cannot run inside a transaction."),
                    false => format!("{what} cannot run inside a transaction, so the script must not be wrapped in one."),
                });
            }
            let control = root.get("TransactionStmt");
            match word(control, "kind").trim_start_matches("TRANS_STMT_") {
                "BEGIN" | "START" if !held.is_certain => {
                    (held, at_begin) = (Held::new(true), Some(self.catalog.clone()))
                }
                kind @ ("COMMIT" | "ROLLBACK") => {
                    held = Held::new(control.has("chain"));
                    if let Some(earlier) = at_begin.take().filter(|_| kind == "ROLLBACK") {
                        self.catalog = earlier;
                    }
                }
                _ if !held.is_certain && (has_control || runs_alone.is_some()) => {
                    held = Held::new(false)
                }
                _ => {}
            }
            held.include(&mut step, self.before);
            steps.push(step);
        }
        Ok(steps)
    }

    /// Takes out the tables that the connection may not see, and says that it did.
    fn hide(&self, step: &mut Step) {
        let count = step.touches.len();
        let is_hidden = |oid| {
            self.before
                .relations
                .get(&oid)
                .is_some_and(|own| !self.policy.shows(&own.schema, &own.name))
        };
        step.touches.retain(|touch| !is_hidden(touch.oid));
        if step.destroys_hidden {
            step.notes.push("It also destroys something that this connection may not see, so execute refuses it.".to_owned());
        } else if step.touches.len() < count {
            step.notes.push("It also locks a table that this connection may not see.".to_owned());
        }
    }
}
