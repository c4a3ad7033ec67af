//! Measured plans: what a front end does with `plan=FILE`, and during `scratch tune`.
//!
//! A front end loads [`Measured`] once for a module. For each kernel it asks for an [`Order`], and if there is one,
//! calls [`Measured::decide`] in place of [`choose`](crate::choose). Whether a decision comes from a file or from a
//! trial, it is first an [`Entry`], and every entry passes the same checks. So a plan cannot make an illegal placement,
//! and what was timed is what is applied later.

mod file;
mod shortlist;
mod spills;
#[cfg(test)]
mod tests;
mod trial;

pub use file::{Entry, PlanFile};
pub use trial::{Receipt, Request, Trial, VARIABLE, receipts};

use crate::facts::Facts;
use crate::options::Options;
use crate::text::shortened;
use crate::{Candidate, Plan, Setting, take};
use shortlist::shortlist;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct Measured {
    trial: Trial,
    /// Present during tuning.
    folder: Option<PathBuf>,
    /// The kernels whose entries were not followed, each with the cause.
    unfollowed: RefCell<BTreeSet<String>>,
}

/// A kernel's identity, and what its front end can do.
pub struct Kernel<'a> {
    pub name: &'a str,
    /// [`Facts::digest`], before anything that depends on a plan.
    pub code: &'a str,
    pub target: &'a str,
    /// Whether its first candidate is the front end's own choice, for code that it has unrolled or batched.
    pub can_reshape: bool,
    pub can_share_spills: bool,
}

pub enum Order<'a> {
    Follow(&'a Entry),
    /// Absent for a kernel that the trial leaves alone.
    Try(Option<Request>),
}

pub struct Decision {
    /// Its register cap applies even if no object moves.
    pub candidate: Candidate,
    /// Whether that cap was asked for, and is not only there to keep launches.
    pub is_capped: bool,
    pub shared_spills: bool,
}

impl Order<'_> {
    /// The setting to plan in.
    pub fn adjust<'a>(&self, setting: Setting<'a>) -> Setting<'a> {
        let hint = match self {
            Self::Follow(entry) => entry.block_size,
            Self::Try(request) => request.and_then(|request| request.block_size),
        };
        Setting { block_size: hint.or(setting.block_size), ..setting }
    }

    pub fn moves_objects(&self) -> bool {
        match self {
            Self::Follow(entry) => entry.moves_anything(),
            Self::Try(request) => request.is_some_and(|request| request.candidate.is_some()),
        }
    }

    /// For a front end that can reshape.
    pub fn is_for_reshaped_code(&self) -> bool {
        match self {
            Self::Follow(entry) => entry.reshaped,
            Self::Try(request) => request.is_some_and(|request| request.candidate == Some(0)),
        }
    }
}

impl Measured {
    /// A trial overrides the user's plan.
    pub fn load(options: &Options) -> Result<Self, String> {
        let folder = std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Self::from(options.plan.as_deref().map(Path::new), folder)
    }

    fn from(plan: Option<&Path>, folder: Option<PathBuf>) -> Result<Self, String> {
        let trial = match (&folder, plan) {
            (Some(folder), _) => Trial::read(folder)?,
            (None, Some(path)) => Trial::Plan(PlanFile::read(path)?),
            (None, None) => Trial::Plan(PlanFile::default()),
        };
        Ok(Self { trial, folder, unfollowed: RefCell::default() })
    }

    /// Whether a kernel of this name may have an order. If not, its identity is not needed.
    pub fn concerns(&self, name: &str) -> bool {
        match &self.trial {
            Trial::Candidates(_) => true,
            Trial::Plan(plan) => plan.entries().iter().any(|entry| entry.name == name),
        }
    }

    /// Absent if the default applies.
    pub fn order(&self, kernel: &Kernel) -> Option<Order<'_>> {
        let plan = match &self.trial {
            Trial::Candidates(requests) => return Some(Order::Try(requests.get(kernel.name).copied())),
            Trial::Plan(plan) => plan,
        };
        let named = || plan.entries().iter().filter(|entry| entry.name == kernel.name);
        let for_this_gpu = || named().filter(|entry| gpu_of(&entry.target) == gpu_of(kernel.target));
        let fitting = for_this_gpu().filter(|entry| entry.code == kernel.code);
        if let Some(entry) = fitting.max_by_key(|entry| entry.target == kernel.target) {
            return Some(Order::Follow(entry));
        }
        if for_this_gpu().next().is_some() {
            self.note(kernel, "its code has changed");
        } else if let Some(other) = named().next() {
            self.note(kernel, &format!("it was measured for {}, and this is {}", other.target, kernel.target));
        }
        None
    }

    fn note(&self, kernel: &Kernel, cause: &str) {
        self.unfollowed.borrow_mut().insert(format!("{}: {cause}", shortened(kernel.name, 80)));
    }

    /// The one warning for the module.
    pub fn warning(&self) -> Option<String> {
        let unfollowed = self.unfollowed.borrow();
        let others = match unfollowed.len().checked_sub(1)? {
            0 => "It gets".into(),
            1 => "It and one other kernel get".into(),
            count => format!("It and {count} other kernels get"),
        };
        Some(format!(
            "the plan does not fit {}. {others} the default until `scratch tune` is run again",
            unfollowed.first()?
        ))
    }

    /// `setting` is [adjusted](Order::adjust). If the order is for reshaped code, `facts` are of that code, and
    /// `reshaped` is the front end's own choice for it.
    ///
    /// Absent if the entry does not fit, so that the default applies.
    pub fn decide(
        &self,
        kernel: &Kernel,
        order: &Order,
        (facts, setting): (&Facts, &Setting),
        reshaped: Option<&Plan>,
    ) -> Result<Option<Decision>, String> {
        let (name, code, target) = (kernel.name.into(), kernel.code.into(), kernel.target.into());
        let alone = Entry { name, code, target, ..Entry::default() };
        let may_share_spills = kernel.can_share_spills && spills::may_share_spills(facts, setting);
        let reshaped = if kernel.can_reshape { reshaped } else { None };
        let mut receipt = Receipt { may_share_spills, ..Receipt::default() };
        receipt.entry = match *order {
            Order::Follow(entry) => entry.clone(),
            Order::Try(request) => {
                receipt.request = request;
                let Request { candidate, max_registers, shared_spills, .. } = request.unwrap_or_default();
                let list = shortlist(facts, setting);
                let has_scratch = !facts.objects.is_empty() || facts.surroundings.callee_object_bytes > 0;
                let own = usize::from(
                    kernel.can_reshape && (has_scratch || !facts.dissolved.is_empty() || reshaped.is_some()),
                );
                receipt.candidates = own + list.len();
                let listed = candidate.and_then(|rank| list.get(rank.checked_sub(own)?)).map(|listed| &listed.plan);
                let entry = Entry { max_registers, shared_spills, reshaped: reshaped.is_some(), ..alone.clone() };
                let entry = reshaped.or(listed).into_iter().fold(entry, Entry::with_plan);
                Entry { block_size: if entry.changes_anything() { setting.block_size } else { None }, ..entry }
            }
        };
        let mut decision = checked(&receipt.entry, facts, setting, may_share_spills);
        if let Err(cause) = &decision {
            receipt.entry = alone;
            match order {
                Order::Follow(_) => self.note(kernel, cause),
                // A request reaches all kernels of one name, and may suit only some.
                Order::Try(_) => decision = checked(&receipt.entry, facts, setting, false),
            }
        }
        let decision = decision.ok();
        if let Some(folder) = &self.folder {
            let (gain, shared_bytes) =
                decision.as_ref().map_or((1.0, 0), |made| (made.candidate.gain, made.candidate.shared_bytes));
            receipt.register_caps = spills::useful_caps(facts, setting, shared_bytes);
            receipt.stock_register_caps = spills::useful_caps(facts, setting, 0);
            if receipt.request.is_some() {
                receipt.model = serde_json::json!({ "facts": facts, "role": setting.role, "predicted_gain": gain });
            }
            receipt.leave_in(folder)?;
        }
        Ok(decision)
    }
}

/// `sm_90a` is the same GPU as `sm_90`.
fn gpu_of(target: &str) -> &str {
    if target.starts_with("sm_") { target.trim_end_matches(char::is_alphabetic) } else { target }
}

fn checked(entry: &Entry, facts: &Facts, setting: &Setting, may_share_spills: bool) -> Result<Decision, String> {
    let mut candidate = take(facts, setting, &entry.plan(facts)?).map_err(|illegal| illegal.to_string())?;
    if !entry.changes_anything() {
        candidate.takes_registers = false;
    }
    if let Some(cap) = entry.max_registers {
        if !spills::legal_caps(facts, setting).is_some_and(|legal| legal.contains(&cap)) {
            return Err(format!("a cap of {cap} registers could stop it from linking or launching"));
        }
        candidate = candidate.capped_at(cap);
    }
    if entry.shared_spills && !may_share_spills {
        return Err("its spills cannot go to shared memory".into());
    }
    // Either makes the back end allocate registers anew, so the kernel needs its cap.
    if entry.shared_spills || (entry.reshaped && candidate.may_reshape) {
        candidate = candidate.of_reshaped_code();
    }
    Ok(Decision { candidate, is_capped: entry.max_registers.is_some(), shared_spills: entry.shared_spills })
}
