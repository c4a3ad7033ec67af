//! Tells the user what became of each object: in the report, as remarks, and where they ask for it as errors.

use super::names::Sources;
use crate::llvm::placement::{Findings, Function, Remark, Spot};
use crate::report::{FunctionReport, Home, ObjectReport};
use crate::text;
use scratch_explain::demangle;
use scratch_planner::facts::Surroundings;
use scratch_planner::{Explanation, object_reports};
use std::collections::HashSet;

/// What one module's remarks have in common.
pub struct Audience<'a> {
    /// The descriptor's name, such as `sm_90`.
    pub target: &'a str,
    /// Present if anybody reads the variables' names.
    pub sources: Option<Sources>,
}

/// One variable's fate.
struct Outcome {
    report: ObjectReport,
    spot: Spot,
    mention: Spot,
    is_named: bool,
    is_library: bool,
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
        Findings { facts, spots, mentions, .. }: Findings,
        explanations: &[Explanation],
        rewritten: Option<Surroundings>,
    ) -> Self {
        let by_object = facts.objects.iter().zip(explanations);
        let mut of_variables = by_object.flat_map(|owner| std::iter::repeat_n(owner, owner.0.variables.len()));
        let outcome = |(mut report, (spot, mention)): (ObjectReport, (Spot, Spot))| {
            let (object, why) = of_variables.next().unzip();
            if why.is_none() && rewritten.is_none() {
                (report.home, report.code) = (Home::Memory, "not-optimized");
                report.reason = "the optimiser has not run on it".into();
            }
            let (is_named, is_library) = (!report.name.starts_with('#'), object.is_some_and(|it| it.traits.is_library));
            Outcome { report, spot, mention, is_named, is_library, unmet: why.and_then(|why| why.unmet) }
        };
        let reports = object_reports(&facts, explanations).into_iter();
        let variables = reports.zip(spots.into_iter().zip(mentions)).map(outcome).collect();
        Self { variables, surroundings: rewritten.unwrap_or(facts.surroundings) }
    }

    /// Reports an error for each variable that did not get the home that its annotation asks for.
    pub fn insist(&self, function: Function, target: &str) {
        self.variables.iter().for_each(|outcome| outcome.insist(&Speaker::new(function, target)));
    }

    /// With `deny`, an object in scratch is an error.
    pub fn tell(
        mut self,
        function: Function,
        callees: &[Function],
        deny: bool,
        audience: &mut Audience,
    ) -> FunctionReport {
        if let Some(sources) = &mut audience.sources {
            self.variables.iter_mut().for_each(|outcome| outcome.find_name(sources));
        }
        let (speaker, mut told) = (Speaker::new(function, audience.target), HashSet::new());
        for outcome in &self.variables {
            let ObjectReport { name, location, bytes, code, .. } = &outcome.report;
            // Each inlined copy of a function has its own copy of the variables.
            let place = location.as_ref().map(|it| (&it.file, it.line, it.column));
            let mention = outcome.mention.location().map(|it| (it.line, it.column));
            let identity = if outcome.is_named || place.is_none() { Ok(name) } else { Err(mention) };
            if !told.insert((place, identity, bytes, code)) {
                continue;
            }
            let stays = outcome.report.home == Home::Memory;
            let kind = if stays { Remark::Left } else { Remark::Placed };
            let verb = if stays { "stays in " } else { "has the home " };
            outcome.say(&speaker, if outcome.is_library { Remark::Library } else { kind }, verb);
            outcome.insist(&speaker);
            if deny && outcome.report.home.uses_scratch() && outcome.unmet.is_none() {
                outcome.say(&speaker, Remark::Error, "is in scratch");
            }
        }
        let objects: Vec<_> = self.variables.into_iter().map(|outcome| outcome.report).collect();
        let Surroundings { has_calls, vectors_use_stack, .. } = self.surroundings;
        let objects_stay = objects.iter().any(|object| object.home.uses_scratch());
        if deny && vectors_use_stack && !objects_stay {
            speaker.say(Remark::Error, Spot::default(), &[("", "the back end needs scratch for a vector operation")]);
        }
        let scratch_free = !(objects_stay || has_calls || vectors_use_stack);
        if function.is_kernel() {
            let verdict = [("", "free of scratch: "), ("ScratchFree", if scratch_free { "true" } else { "false" })];
            speaker.say(Remark::Summary, Spot::default(), &verdict);
        }
        let callees = callees.iter().map(|callee| callee.name()).collect();
        FunctionReport { name: function.name(), is_kernel: function.is_kernel(), scratch_free, callees, objects }
    }
}

/// Says that a function is recursive, which takes a stack whatever becomes of its objects.
pub fn tell_of_recursion(function: Function, target: &str) {
    let reason = "the function is recursive, so its callers need a stack in scratch, of a size that is not known";
    let advice = "turn the recursion into a loop, with an array as its stack";
    let parts = [("Reason", reason), ("", "; help: "), ("Advice", advice)];
    Speaker::new(function, target).say(Remark::Recursion, Spot::default(), &parts);
}

/// Begins each remark with the function and the GPU, since one line of source may be compiled for many of both.
struct Speaker<'a> {
    function: Function<'a>,
    name: String,
    target: &'a str,
}

impl<'a> Speaker<'a> {
    fn new(function: Function<'a>, target: &'a str) -> Self {
        Self { function, name: text::printable(&demangle(&function.name())).to_string(), target }
    }

    fn say(&self, kind: Remark, at: Spot, parts: &[(&str, &str)]) {
        let opening = [("", "in `"), ("In", &*self.name), ("", "` for "), ("Target", self.target), ("", ", ")];
        self.function.remark(kind, at, &[&opening, parts].concat());
    }
}

impl Outcome {
    fn find_name(&mut self, sources: &mut Sources) {
        if !self.is_named
            && !self.is_library
            && let Some(declared) = &self.report.location
            && let Some(name) = sources.name(declared, self.mention.location().as_ref())
        {
            (self.report.name, self.is_named) = (name, true);
        }
    }

    fn say(&self, speaker: &Speaker, kind: Remark, verb: &str) {
        let report = &self.report;
        let callee = report.blocker.as_ref().and_then(|blocker| Some(blocker.instruction.split_once('@')?.1));
        let reason = callee.map_or_else(|| report.reason.clone(), |it| report.reason.replace(it, &demangle(it)));
        let (name, reason) = (text::printable(&report.name), text::printable(&reason));
        let bytes = report.bytes.map_or_else(|| "?".into(), |bytes| bytes.to_string());
        let mut parts = vec![("", "`"), ("Object", &*name), ("", "` ("), ("Bytes", &bytes), ("", " B) "), ("", verb)];
        if kind != Remark::Error {
            parts.push(("Home", report.home.name()));
        }
        parts.extend([("", ": "), ("Reason", &*reason)]);
        if let Some(advice) = &report.advice {
            parts.extend([("", "; help: "), ("Advice", advice)]);
        }
        speaker.say(kind, self.spot, &parts);
    }

    fn insist(&self, speaker: &Speaker) {
        if let Some(wanted) = self.unmet {
            self.say(speaker, Remark::Error, &format!("cannot have {wanted}"));
        }
    }
}
