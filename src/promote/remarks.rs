//! Tells the user what became of each object: in the report, as remarks, and where they ask for it as errors.

use crate::llvm::placement::{Findings, Function, Remark, Spot};
use crate::report::{FunctionReport, Home, ObjectReport};
use crate::text;
use scratch_planner::facts::Surroundings;
use scratch_planner::{Explanation, object_reports};

/// One variable's fate.
struct Outcome {
    report: ObjectReport,
    spot: Spot,
    /// What its annotation asks for and did not get.
    unmet: Option<&'static str>,
}

/// What became of one function's variables.
pub struct Outcomes {
    variables: Vec<Outcome>,
    /// Of the final code, in which the back end may need a stack for more than objects and spills.
    surroundings: Surroundings,
}

impl Outcomes {
    /// `explanations` has one for each object. `rewritten` describes the function if the analysed code became its own.
    pub fn new(
        Findings { facts, spots, .. }: Findings,
        explanations: &[Explanation],
        rewritten: Option<Surroundings>,
    ) -> Self {
        let by_object = facts.objects.iter().zip(explanations);
        let mut of_variables = by_object.flat_map(|(object, why)| std::iter::repeat_n(why, object.variables.len()));
        let outcome = |(mut report, spot): (ObjectReport, Spot)| {
            let why = of_variables.next();
            if why.is_none() && rewritten.is_none() {
                (report.home, report.code) = (Home::Memory, "not-optimized");
                report.reason = "the optimiser has not run on it".into();
            }
            Outcome { report, spot, unmet: why.and_then(|why| why.unmet) }
        };
        let variables = object_reports(&facts, explanations).into_iter().zip(spots).map(outcome).collect();
        Self { variables, surroundings: rewritten.unwrap_or(facts.surroundings) }
    }

    /// Reports an error for each variable that did not get the home that its annotation asks for.
    pub fn insist(&self, function: Function) {
        self.variables.iter().for_each(|outcome| outcome.insist(function));
    }

    /// With `deny`, an object in scratch is an error.
    pub fn tell(self, function: Function, callees: &[Function], deny: bool) -> FunctionReport {
        for outcome in &self.variables {
            let kind = if outcome.report.home == Home::Memory { Remark::Left } else { Remark::Placed };
            outcome.say(function, kind, if kind == Remark::Left { "stays in " } else { "has the home " });
            outcome.insist(function);
            if deny && outcome.report.home.uses_scratch() && outcome.unmet.is_none() {
                outcome.say(function, Remark::Error, "is in scratch");
            }
        }
        let objects: Vec<_> = self.variables.into_iter().map(|outcome| outcome.report).collect();
        let Surroundings { has_calls, vectors_use_stack, .. } = self.surroundings;
        let objects_stay = objects.iter().any(|object| object.home.uses_scratch());
        if deny && vectors_use_stack && !objects_stay {
            function.remark(
                Remark::Error,
                Spot::default(),
                &[("", "the back end needs scratch for a vector operation")],
            );
        }
        let scratch_free = !(objects_stay || has_calls || vectors_use_stack);
        if function.is_kernel() {
            let verdict = [("", "free of scratch: "), ("ScratchFree", if scratch_free { "true" } else { "false" })];
            function.remark(Remark::Summary, Spot::default(), &verdict);
        }
        let callees = callees.iter().map(|callee| callee.name()).collect();
        FunctionReport { name: function.name(), is_kernel: function.is_kernel(), scratch_free, callees, objects }
    }
}

impl Outcome {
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

    fn insist(&self, function: Function) {
        if let Some(wanted) = self.unmet {
            self.say(function, Remark::Error, &format!("cannot have {wanted}"));
        }
    }
}
