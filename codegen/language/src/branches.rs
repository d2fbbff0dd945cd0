//! Chooses the branches of a template that a check will try.
//!
//! Branches multiply, so beyond a limit only some are chosen: each arm of each `if` is then taken
//! twice, once with every other choice on and once with it off. For independent conditions, that
//! also tries each pair of them in all four ways.

use std::collections::BTreeSet;

use crate::model::{Comparison, Condition, Facts, Node, Server, Spec, Template, Type};

/// How many choices the search for one arm may try; a reachable arm needs a handful.
const SEARCH_STEPS: usize = 5_000;

/// What a condition can ask about.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Question<'t> {
    Param(&'t str),
    Version,
    Cloudberry,
    Extension(&'t str),
}

/// One answer to a question.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer<'t> {
    No,
    Yes,
    Value(&'t str),
    Items(usize),
    Version(u32),
}

/// One way through a template.
#[derive(Clone, Debug)]
pub struct Branch<'t>(Vec<(Question<'t>, Answer<'t>)>);

/// The branches to try: all of them if there are at most `limit`, and otherwise enough to take
/// each arm. `server` fixes the facts that do not come from arguments.
pub fn branches<'t>(
    spec: &'t Spec,
    template: &'t Template,
    server: Option<&dyn Server>,
    limit: usize,
) -> Vec<Branch<'t>> {
    let mut survey = Survey { spec, server, questions: Vec::new(), arms: vec![Vec::new()] };
    survey.nodes(&template.nodes, &mut Vec::new());
    let sizes: Vec<_> = survey.questions.iter().map(|(_, answers)| answers.len()).collect();
    let count = sizes.iter().try_fold(1_usize, |count, size| count.checked_mul(*size));
    let picks: BTreeSet<Vec<usize>> = match count.filter(|count| *count <= limit) {
        Some(count) => (0..count).map(|number| digits(number, &sizes)).collect(),
        None => survey.arms.iter().flat_map(|arm| survey.take(arm)).collect(),
    };
    let branch = |picks: Vec<usize>| {
        let picked = survey.questions.iter().zip(picks);
        Branch(picked.filter_map(|((q, answers), pick)| Some((*q, *answers.get(pick)?))).collect())
    };
    picks.into_iter().map(branch).collect()
}

/// `number` in a base that differs from digit to digit.
fn digits(mut number: usize, sizes: &[usize]) -> Vec<usize> {
    let digit = |size: &usize| {
        let digit = number % size;
        number /= size;
        digit
    };
    sizes.iter().map(digit).collect()
}

/// The conditions on the way to an arm, each with the outcome that leads there.
type Arm<'t> = Vec<(&'t Condition, bool)>;

struct Survey<'t, 'a> {
    spec: &'t Spec,
    server: Option<&'a dyn Server>,
    /// Each question with its answers, from "on" to "off".
    questions: Vec<(Question<'t>, Vec<Answer<'t>>)>,
    arms: Vec<Arm<'t>>,
}

impl<'t> Survey<'t, '_> {
    fn nodes(&mut self, nodes: &'t [Node], way: &mut Arm<'t>) {
        for node in nodes {
            match node {
                Node::If { condition, then, otherwise } => {
                    self.condition(condition);
                    for (nodes, holds) in [(then, true), (otherwise, false)] {
                        way.push((condition, holds));
                        self.arms.push(way.clone());
                        self.nodes(nodes, way);
                        way.pop();
                    }
                }
                Node::For { list, body } => {
                    self.param(list, Answer::Items(1));
                    self.nodes(body, way);
                }
                Node::Text { .. } | Node::Slot { .. } => {}
            }
        }
    }

    fn condition(&mut self, condition: &'t Condition) {
        let (question, answers) = match condition {
            Condition::Given(name) => return self.param(name, Answer::Yes),
            Condition::Is(name, value) => return self.param(name, Answer::Value(value)),
            Condition::Not(inner) => return self.condition(inner),
            Condition::All(each) | Condition::Any(each) => {
                return each.iter().for_each(|inner| self.condition(inner));
            }
            Condition::LoopFirst | Condition::LoopLast => return,
            Condition::Version(_, n) => (Question::Version, [*n, n - 1].map(Answer::Version)),
            Condition::Cloudberry => (Question::Cloudberry, [Answer::Yes, Answer::No]),
            Condition::HasExtension(name) => (Question::Extension(name), [Answer::Yes, Answer::No]),
        };
        let yes = |is| if is { Answer::Yes } else { Answer::No };
        let fixed = self.server.map(|server| match question {
            Question::Version => Answer::Version(server.version()),
            Question::Extension(name) => yes(server.has_extension(name)),
            _ => yes(server.is_cloudberry()),
        });
        self.ask(question, fixed.as_ref().map_or(&answers, std::slice::from_ref));
    }

    /// Notes the answers that a parameter can give, of which `asked` is the one that matters here.
    fn param(&mut self, name: &'t str, asked: Answer<'t>) {
        let Some(param) = self.spec.param(name) else {
            // The cell of an earlier section.
            return self.ask(Question::Param(name), &[Answer::Yes, Answer::No]);
        };
        let mut answers = match (&param.rules.ty, asked) {
            (Type::Boolean, _) => vec![Answer::Value("true"), Answer::Value("false")],
            (Type::Enum { values }, _) => values.iter().map(|value| Answer::Value(value)).collect(),
            // Three items give a first, a middle and a last.
            (Type::List { .. }, Answer::Items(_)) => vec![Answer::Items(3), Answer::Items(1)],
            (Type::List { .. }, _) => vec![Answer::Items(3)],
            _ => vec![Answer::Yes],
        };
        answers.extend(param.optional.then_some(Answer::No));
        self.ask(Question::Param(name), &answers);
    }

    fn ask(&mut self, question: Question<'t>, answers: &[Answer<'t>]) {
        match self.questions.iter_mut().find(|(known, _)| *known == question) {
            Some((_, known)) if known == answers => {}
            Some((_, known)) => {
                let fresh: Vec<_> =
                    answers.iter().filter(|a| !known.contains(a)).copied().collect();
                known.splice(1..1, fresh);
            }
            None => self.questions.push((question, answers.to_vec())),
        }
    }

    /// The two ways to take an arm, or none if no arguments lead there.
    fn take(&self, arm: &Arm<'t>) -> Vec<Vec<usize>> {
        let mut picks = vec![None; self.questions.len()];
        if !self.search(arm, &mut picks, &mut { SEARCH_STEPS }) {
            return Vec::new();
        }
        let fill = |on: bool| {
            let rest = self.questions.iter().map(|(_, all)| if on { 0 } else { all.len() - 1 });
            picks.iter().zip(rest).map(|(pick, rest)| pick.unwrap_or(rest)).collect()
        };
        vec![fill(true), fill(false)]
    }

    fn search(&self, arm: &Arm<'t>, picks: &mut [Option<usize>], steps: &mut usize) -> bool {
        let outcomes = arm.iter().map(|(test, wanted)| self.outcome(test, *wanted, picks));
        let open = match all(outcomes) {
            Ok(reached) => return reached,
            Err(open) => open,
        };
        for pick in 0..self.questions.get(open).map_or(0, |(_, answers)| answers.len()) {
            let Some(left) = steps.checked_sub(1) else { break };
            *steps = left;
            picks[open] = Some(pick);
            if self.search(arm, picks, steps) {
                return true;
            }
        }
        picks[open] = None;
        false
    }

    /// Whether the condition comes out as `wanted`, or else a question that is still open.
    fn outcome(
        &self,
        test: &Condition,
        wanted: bool,
        picks: &[Option<usize>],
    ) -> Result<bool, usize> {
        let question = match test {
            Condition::Not(inner) => return self.outcome(inner, !wanted, picks),
            Condition::All(each) | Condition::Any(each) => {
                let outcomes = each.iter().map(|inner| self.outcome(inner, wanted, picks));
                return if matches!(test, Condition::All(_)) == wanted {
                    all(outcomes)
                } else {
                    all(outcomes.map(|outcome| outcome.map(|is| !is))).map(|none| !none)
                };
            }
            Condition::LoopFirst | Condition::LoopLast => return Ok(true),
            Condition::Given(name) | Condition::Is(name, _) => Question::Param(name),
            Condition::Version(..) => Question::Version,
            Condition::Cloudberry => Question::Cloudberry,
            Condition::HasExtension(name) => Question::Extension(name),
        };
        let mut known = self.questions.iter().zip(picks).enumerate();
        let Some((index, ((_, answers), pick))) = known.find(|(_, ((q, _), _))| *q == question)
        else {
            return Ok(true);
        };
        let holds = match (test, pick.and_then(|pick| answers.get(pick)).ok_or(index)?) {
            (Condition::Is(_, value), answer) => *answer == Answer::Value(value),
            (Condition::Version(comparison, n), Answer::Version(version)) => {
                (version >= n) == (*comparison == Comparison::AtLeast)
            }
            (_, answer) => *answer != Answer::No,
        };
        Ok(holds == wanted)
    }
}

/// "And", where one false outcome decides whatever is still open.
fn all(outcomes: impl Iterator<Item = Result<bool, usize>>) -> Result<bool, usize> {
    let mut so_far = Ok(true);
    for outcome in outcomes {
        if outcome == Ok(false) {
            return outcome;
        }
        so_far = so_far.and(outcome);
    }
    so_far
}

impl Branch<'_> {
    /// The arguments that lead here, in words; `None` if the template has one branch.
    pub fn describe(&self, spec: &Spec) -> Option<String> {
        let varies = |name: &str| spec.param(name).is_none_or(|param| param.optional);
        let phrase = |(question, answer): &(Question<'_>, Answer<'_>)| match (question, answer) {
            (Question::Param(name), Answer::No) => Some(format!("`{name}` is not given")),
            (Question::Param(name), Answer::Value(value)) => Some(format!("`{name}` is {value}")),
            (Question::Param(name), Answer::Items(1)) => Some(format!("`{name}` has one item")),
            (Question::Param(name), _) => varies(name).then(|| format!("`{name}` is given")),
            (Question::Extension(name), Answer::Yes) => Some(format!("{name} is installed")),
            (Question::Cloudberry, Answer::Yes) => Some("the server is Cloudberry".to_owned()),
            (_, Answer::Version(version)) => Some(format!("the server's version is {version}")),
            _ => None,
        };
        let phrases: Vec<_> = self.0.iter().filter_map(phrase).collect();
        (!phrases.is_empty()).then(|| phrases.join(", "))
    }

    fn answer(&self, question: Question<'_>) -> Option<Answer<'_>> {
        self.0.iter().find(|(asked, _)| *asked == question).map(|(_, answer)| *answer)
    }
}

impl Facts for Branch<'_> {
    fn given(&self, param: &str) -> bool {
        self.answer(Question::Param(param)) != Some(Answer::No)
    }

    fn is(&self, param: &str, value: &str) -> bool {
        self.answer(Question::Param(param)) == Some(Answer::Value(value))
    }

    fn length(&self, list: &str) -> usize {
        match self.answer(Question::Param(list)) {
            Some(Answer::Items(count)) => count,
            _ => 0,
        }
    }

    fn server(&self) -> &dyn Server {
        self
    }
}

impl Server for Branch<'_> {
    fn version(&self) -> u32 {
        match self.answer(Question::Version) {
            Some(Answer::Version(version)) => version,
            _ => 0,
        }
    }

    fn is_cloudberry(&self) -> bool {
        self.answer(Question::Cloudberry) == Some(Answer::Yes)
    }

    fn has_extension(&self, name: &str) -> bool {
        self.answer(Question::Extension(name)) == Some(Answer::Yes)
    }
}
