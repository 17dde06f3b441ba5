//! A warning or a note, and what the checks for them share.

use crate::explain::facts::Facts;
use crate::explain::levels::Level;

pub struct Finding {
    /// The name in the JSON. It never changes.
    pub name: &'static str,
    /// The cgroup to look at, if it is about one.
    pub directory: Option<String>,
    pub problem: String,
    pub advice: String,
    /// A note explains something that looks wrong but is no trouble now. The rest are warnings.
    pub is_note: bool,
}

impl Finding {
    pub fn note_if(self, is_note: bool) -> Self {
        Self { is_note, ..self }
    }
}

pub fn any_warns(facts: &Facts, checks: &[fn(&Facts) -> Option<Finding>]) -> bool {
    checks.iter().any(|check| check(facts).is_some_and(|it| !it.is_note))
}

pub fn found(
    name: &'static str,
    level: Option<&Level>,
    problem: String,
    advice: impl Into<String>,
) -> Option<Finding> {
    let directory = level.map(|it| it.directory.clone());
    Some(Finding { name, directory, problem, advice: advice.into(), is_note: false })
}

pub fn nine_tenths(limit: u64) -> u64 {
    limit - limit / 10
}
