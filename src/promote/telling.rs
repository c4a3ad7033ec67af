//! Tells the user what became of each object: in the report, as remarks, and where they ask for it as errors.

use crate::llvm::placement::{Blocker as BlockerKind, Function, Remark, Spot};
use crate::plan::{Explanation, Facts, Variable};
use crate::report::{Blocker, FunctionReport, Home, ObjectReport};
use crate::text;

/// One variable's fate.
pub struct Outcome {
    report: ObjectReport,
    spot: Spot,
    unmet: Option<&'static str>,
}

/// `explanations` has one for each object.
pub fn outcomes(facts: &Facts, explanations: &[Explanation]) -> Vec<Outcome> {
    let dissolved = Explanation::new(Home::Registers, "dissolved", "it became plain values once its uses were in view");
    let of_objects = facts.objects.iter().zip(explanations).flat_map(|(object, explanation)| {
        let is_blocked = object.traits.blocker != BlockerKind::None && explanation.home == Home::Memory;
        object.variables.iter().map(move |variable| (variable, explanation, is_blocked.then_some(object)))
    });
    let all = of_objects.chain(facts.dissolved.iter().map(|variable| (variable, &dissolved, None)));
    let outcome = |(number, (variable, explanation, blocked)): (
        usize,
        (&Variable, &Explanation, Option<&crate::plan::Object>),
    )| Outcome {
        report: ObjectReport {
            name: if variable.name.is_empty() { format!("#{}", number + 1) } else { variable.name.clone() },
            location: variable.spot.location(),
            bytes: variable.bytes,
            home: explanation.home,
            code: explanation.code,
            reason: explanation.reason.clone(),
            blocker: blocked.map(|object| Blocker {
                location: object.blocking_spot.location(),
                instruction: object.blocking_instruction.clone(),
            }),
            advice: explanation.advice.clone(),
        },
        spot: variable.spot.or(blocked.map(|object| object.blocking_spot).unwrap_or_default()),
        unmet: explanation.unmet,
    };
    all.enumerate().map(outcome).collect()
}

impl Outcome {
    pub fn uses_scratch(&self) -> bool {
        self.report.home.uses_scratch()
    }

    pub fn stays(&mut self, why: &Explanation) {
        (self.report.home, self.report.code, self.report.reason) = (why.home, why.code, why.reason.clone());
    }

    fn say(&self, function: Function, kind: Remark, verb: &str) {
        let report = &self.report;
        let (name, reason) = (text::printable(&report.name), text::printable(&report.reason));
        let bytes = report.bytes.map_or_else(|| "?".into(), |bytes| bytes.to_string());
        let mut parts = vec![("", "`"), ("Object", &*name), ("", "` ("), ("Bytes", &bytes), ("", " B) "), ("", verb)];
        if kind != Remark::Error {
            parts.push(("Home", report.home.name()));
        }
        parts.extend([("", ": "), ("Reason", &*reason)]);
        if let Some(advice) = &report.advice {
            parts.extend([("", "; help: "), ("Advice", advice)]);
        }
        function.remark(kind, self.spot, &parts);
    }

    /// Reports an error if the object was demanded a home and did not get it.
    pub fn insist(&self, function: Function) {
        if let Some(demanded) = self.unmet {
            self.say(function, Remark::Error, &format!("cannot have {demanded}"));
        }
    }
}

/// What became of one function's objects.
pub struct Account {
    pub outcomes: Vec<Outcome>,
    /// Whether the back end may give it a stack for something other than its objects and spills.
    pub may_use_stack: bool,
}

impl Account {
    /// With `deny`, an object in scratch is an error.
    pub fn tell(self, function: Function, callees: &[Function], deny: bool) -> FunctionReport {
        for outcome in &self.outcomes {
            let kind = if outcome.report.home == Home::Memory { Remark::Left } else { Remark::Placed };
            outcome.say(function, kind, if kind == Remark::Left { "stays in " } else { "has the home " });
            outcome.insist(function);
            if deny && outcome.uses_scratch() && outcome.unmet.is_none() {
                outcome.say(function, Remark::Error, "is in scratch");
            }
        }
        let scratch_free = !self.may_use_stack && !self.outcomes.iter().any(Outcome::uses_scratch);
        if function.is_kernel() {
            let verdict = [("", "free of scratch: "), ("ScratchFree", if scratch_free { "true" } else { "false" })];
            function.remark(Remark::Summary, Spot::default(), &verdict);
        }
        FunctionReport {
            name: function.name(),
            is_kernel: function.is_kernel(),
            scratch_free,
            callees: callees.iter().map(|callee| callee.name()).collect(),
            objects: self.outcomes.into_iter().map(|outcome| outcome.report).collect(),
        }
    }
}
