//! Remembers what each name was last found to be, and what was worked out from a statement's text.
//!
//! Nothing here is trusted: each use of a shape is checked as its statement runs.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use lru::LruCache;

use crate::gate::masks::{self, Lens, Name, Rewrite, Shape, Shapes, Subject, Viewpoint};
use crate::gate::{self, Analysis};
use crate::{Result, lock};

/// Past this many, all are forgotten. Each costs one lookup to learn again.
const MAX_SHAPES: usize = 20_000;
const TEXTS: NonZeroUsize = NonZeroUsize::new(256).expect("not zero");
const MAX_TEXT_BYTES: usize = 32 << 10;

/// What a name's meaning and its protection depend on. Callers who differ only otherwise share shapes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Outlook {
    pub role: Option<String>,
    pub search_path: Option<String>,
    pub lens: Lens,
}

pub(super) struct KnownShapes {
    /// Whether row security has applied to any statement. A policy can call any function.
    pub has_met_policies: AtomicBool,
    shapes: Mutex<HashMap<Outlook, HashMap<Name, Arc<Shape>>>>,
    surveys: Mutex<LruCache<String, Arc<Analysis>>>,
    rewrites: Mutex<LruCache<String, (Grounds, Arc<Rewrite>)>>,
}

/// All that a rewrite depends on, besides its text and the connection's policy.
struct Grounds {
    shapes: Shapes,
    /// The server's version, and whether the statement is a caller's, is exact, sees what is hidden and may be routed.
    manner: (u32, [bool; 4]),
}

impl Default for KnownShapes {
    fn default() -> Self {
        Self {
            has_met_policies: AtomicBool::default(),
            shapes: Mutex::default(),
            surveys: Mutex::new(LruCache::sparse(TEXTS)),
            rewrites: Mutex::new(LruCache::sparse(TEXTS)),
        }
    }
}

impl KnownShapes {
    pub fn get(&self, outlook: &Outlook, name: &Name) -> Option<Arc<Shape>> {
        lock(&self.shapes).get(outlook)?.get(name).cloned()
    }

    /// `None` forgets the name.
    pub fn set(&self, outlook: &Outlook, name: &Name, shape: Option<&Arc<Shape>>) {
        let mut all = lock(&self.shapes);
        if all.values().map(HashMap::len).sum::<usize>() >= MAX_SHAPES {
            all.clear();
        }
        let shapes = all.entry(outlook.clone()).or_default();
        match shape {
            Some(shape) => shapes.insert(name.clone(), Arc::clone(shape)),
            None => shapes.remove(name),
        };
    }

    /// What must be sent for a statement. `None` if it may go as it is.
    pub fn rewrite(
        &self,
        subject: Subject<'_>,
        shapes: &Shapes,
        viewpoint: Viewpoint<'_>,
    ) -> Result<Option<Arc<Rewrite>>> {
        if !masks::is_affected(subject, shapes, viewpoint) {
            return Ok(None);
        }
        let (sql, checks) = (subject.statement.text(), &subject.statement.checks);
        let Viewpoint { version, may_be_routed, .. } = viewpoint;
        let manner =
            (version, [checks.is_callers, checks.is_exact, subject.sees_hidden, may_be_routed]);
        if let Some((grounds, known)) = lock(&self.rewrites).get(sql)
            && grounds.manner == manner
            && grounds.shapes.is_same(shapes)
        {
            return Ok(Some(Arc::clone(known)));
        }
        let rewrite = Arc::new(masks::protect(subject, shapes, viewpoint)?);
        if sql.len() <= MAX_TEXT_BYTES {
            let grounds = Grounds { shapes: shapes.clone(), manner };
            lock(&self.rewrites).put(sql.to_owned(), (grounds, Arc::clone(&rewrite)));
        }
        Ok(Some(rewrite))
    }

    /// What a text that has not passed the gate names.
    pub fn survey(&self, sql: &str) -> Result<Arc<Analysis>> {
        if let Some(known) = lock(&self.surveys).get(sql) {
            return Ok(Arc::clone(known));
        }
        let analysis = Arc::new(gate::survey(sql)?);
        if sql.len() <= MAX_TEXT_BYTES {
            lock(&self.surveys).put(sql.to_owned(), Arc::clone(&analysis));
        }
        Ok(analysis)
    }
}
