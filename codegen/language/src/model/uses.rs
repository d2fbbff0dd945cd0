//! How a spec hands its call to another tool.
//!
//! Invariant: an expression chooses and arranges whole values. None can join text.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::message::Message;

/// One way in which a spec is answered. A plain `uses` is one case without a condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The first case whose condition holds is taken.
    pub condition: Option<Expr>,
    /// What is done then.
    pub action: Action,
}

/// What a [`Case`] does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// Another tool answers.
    Use(Use),
    /// The call fails as one with a wrong argument.
    Refuse {
        /// What is wrong.
        message: Message,
        /// What to do.
        hint: Option<Message>,
    },
}

/// A call of another tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Use {
    /// Its name.
    pub tool: String,
    /// Its arguments, by name.
    pub with: Vec<(String, Expr)>,
    /// Whether it may be a tool that writes.
    pub may_write: bool,
}

/// A value made from a call's arguments, which may turn out to be absent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    /// As the spec writes it. Null is absent.
    Literal(Value),
    /// `p`
    Param(String),
    /// `p.field`
    Field(String, String),
    /// Without its absent items.
    List(Vec<Expr>),
    /// Without its absent keys.
    Object(Vec<(String, Expr)>),
    /// `b if a else c`, as `[a, b, c]`. `and` and `not` are written with it.
    If(Box<[Expr; 3]>),
    /// `a or b`: the first of the two that holds, or else the second.
    Or(Box<[Expr; 2]>),
    /// `a | default(b)`
    Default(Box<[Expr; 2]>),
    /// `a is defined`
    Defined(Box<Expr>),
    /// `a == b`
    Equal(Box<[Expr; 2]>),
    /// `a < b`, of two numbers; with true, `a <= b`.
    Less(Box<[Expr; 2]>, bool),
}

impl Case {
    /// Whether it is the one for these arguments, if no earlier one is.
    pub fn applies(&self, arguments: &Map<String, Value>) -> bool {
        self.condition.as_ref().is_none_or(|condition| holds(&condition.value(arguments)))
    }
}

impl Use {
    /// What the tool is called with.
    pub fn arguments(&self, own: &Map<String, Value>) -> Map<String, Value> {
        object(&self.with, own)
    }
}

impl Expr {
    /// Null where it is absent.
    fn value(&self, arguments: &Map<String, Value>) -> Value {
        let of = |expr: &Self| expr.value(arguments);
        match self {
            Self::Literal(value) => value.clone(),
            Self::Param(name) => arguments.get(name).cloned().unwrap_or_default(),
            Self::Field(name, field) => {
                arguments.get(name).and_then(|value| value.get(field)).cloned().unwrap_or_default()
            }
            Self::List(items) => items.iter().map(of).filter(|item| !item.is_null()).collect(),
            Self::Object(keys) => object(keys, arguments).into(),
            Self::If(parts) => of(if holds(&of(&parts[0])) { &parts[1] } else { &parts[2] }),
            Self::Or(pair) => Some(of(&pair[0])).filter(holds).unwrap_or_else(|| of(&pair[1])),
            Self::Default(pair) => {
                Some(of(&pair[0])).filter(|value| !value.is_null()).unwrap_or_else(|| of(&pair[1]))
            }
            Self::Defined(inner) => (!of(inner).is_null()).into(),
            Self::Equal(pair) => {
                let [a, b] = pair.each_ref().map(of);
                (a == b || (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64()).into()
            }
            Self::Less(pair, or_equal) => {
                let numbers = of(&pair[0]).as_f64().zip(of(&pair[1]).as_f64());
                numbers.is_some_and(|(a, b)| a < b || *or_equal && a == b).into()
            }
        }
    }
}

fn object(keys: &[(String, Expr)], arguments: &Map<String, Value>) -> Map<String, Value> {
    let values = keys.iter().map(|(key, expr)| (key.clone(), expr.value(arguments)));
    values.filter(|(_, value)| !value.is_null()).collect()
}

/// As in SQL templates, 0 and `""` count as given.
fn holds(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false))
        && !value.as_array().is_some_and(Vec::is_empty)
}
