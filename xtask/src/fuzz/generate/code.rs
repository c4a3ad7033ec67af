//! The text of one function, as it is being written.

use super::pointers::Pointer;

#[derive(Default)]
pub struct Code {
    allocas: String,
    body: String,
    names: u32,
    /// The label of the open block.
    pub block: String,
    /// The `i32` that sums up all that was loaded so far.
    pub hash: String,
    /// The written memory that the next statement may use.
    pub regions: Vec<Pointer>,
    /// The counters of the enclosing loops.
    pub counters: Vec<String>,
}

impl Code {
    pub fn starting_with(hash: &str) -> Self {
        Self { block: "entry".into(), hash: hash.into(), ..Self::default() }
    }

    pub fn name(&mut self) -> String {
        format!("%{}", self.fresh("v"))
    }

    pub fn label(&mut self) -> String {
        self.fresh("b")
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn put(&mut self, instruction: &str) {
        self.body.extend(["  ", instruction, "\n"]);
    }

    pub fn define(&mut self, instruction: &str) -> String {
        let name = self.name();
        self.body.extend(["  ", &name, " = ", instruction, "\n"]);
        name
    }

    pub fn define_in_entry(&mut self, instruction: &str) -> String {
        let name = self.name();
        self.allocas.extend(["  ", &name, " = ", instruction, "\n"]);
        name
    }

    /// Opens a block, and gives the place for its phis.
    pub fn open(&mut self, label: &str) -> usize {
        self.body.extend([label, ":\n"]);
        self.block = label.into();
        self.body.len()
    }

    /// Adds a phi with these values and blocks. Places later in the text move, so fill those first.
    pub fn phi(&mut self, place: usize, name: &str, ty: &str, incoming: &[(&str, &str)]) {
        let incoming: Vec<_> = incoming.iter().map(|(value, block)| format!("[ {value}, %{block} ]")).collect();
        self.body.insert_str(place, &format!("  {name} = phi {ty} {}\n", incoming.join(", ")));
    }

    pub fn finish(self, header: &str, prologue: &str) -> String {
        format!("\ndefine {header} {{\nentry:\n{}{prologue}{}}}\n", self.allocas, self.body)
    }
}
