//! Kernels in the surroundings of a [`Hazard`]. Each has a table that is worth moving, beside the usual random work.

use super::Generator;
use super::calls::CONTEXT;
use super::kernels::PARAMETERS;
use super::pointers::Need;
use crate::fuzz::hazard::Hazard;
use crate::simulate::Family;

const OPTIX_ENTRIES: [&str; 5] = ["__raygen__", "__closesthit__", "__anyhit__", "__miss__", "__intersection__"];

impl Generator<'_> {
    pub(super) fn amid(&mut self, hazard: Hazard) {
        match hazard {
            Hazard::CalledKernel => self.called_kernel(),
            Hazard::Linked => self.linked(),
            Hazard::Assembly => self.kernel(Self::with_assembly),
            Hazard::Optix => self.optix(),
            Hazard::GridBarrier => self.kernel(|g| {
                g.busy_work();
                g.grid_barrier();
            }),
            Hazard::DynamicShared => self.template_pair(),
            Hazard::RegisterLimit | Hazard::CuMode => self.kernel(Self::busy_work),
            Hazard::Growth => self.kernel(Self::multiplying),
        }
    }

    fn busy_work(&mut self) {
        let live = self.one_of(&[0, 0, 8, 24, 40]);
        self.under_pressure(live, |g| {
            g.optional(|g| g.chance(95).then(|| g.histogram(|_, _| {})));
            g.optional(|g| g.chance(50).then(|| g.work()));
        });
    }

    /// Keeps `count` more words in registers while `body` runs.
    fn under_pressure(&mut self, count: u32, body: impl FnOnce(&mut Self)) {
        let load = |g: &mut Self, index| {
            let place = define!(g, "getelementptr inbounds i32, ptr addrspace(1) %in, i32 {index}");
            define!(g, "load volatile i32, ptr addrspace(1) {place}, align 4")
        };
        let words = self.optional(|g| Some((0..count).map(|index| load(g, index)).collect::<Vec<_>>()));
        body(self);
        for word in words.unwrap_or_default() {
            let mixed = define!(self, "xor i32 {}, {word}", self.code.hash);
            self.code.hash = define!(self, "mul i32 {mixed}, {mixed}");
            self.observe_integer(32, &word);
        }
    }

    /// A zeroed table of words, and its length.
    fn table(&mut self, lengths: &[u64]) -> (super::pointers::Pointer, u64) {
        let words = self.one_of(lengths);
        let table = self.plain_object(&format!("[{words} x i32]"), 4 * words, 4);
        put!(self, "call void @llvm.memset.p{}.i32({table}, i8 0, i32 {}, i1 false)", table.space, 4 * words);
        (table, words)
    }

    /// Counts input bytes in a table, in a long loop. `then` runs while the table is still in use.
    fn histogram(&mut self, then: impl FnOnce(&mut Self, &str)) {
        let (table, words) = self.table(&[12, 16, 24, 32, 32, 64, 120]);
        let slot = |g: &mut Self, key: &str| {
            let index = define!(g, "urem i32 {key}, {words}");
            table.named(define!(g, "getelementptr inbounds i32, {table}, i32 {index}"))
        };
        self.repeat("128", |g, counter| {
            let place = define!(g, "getelementptr inbounds i8, ptr addrspace(1) %in, i32 {counter}");
            let byte = define!(g, "load i8, ptr addrspace(1) {place}, align 1");
            let key = define!(g, "zext i8 {byte} to i32");
            let count = slot(g, &key);
            let old = define!(g, "load i32, {count}, align 4");
            let new = define!(g, "add i32 {old}, 1");
            put!(g, "store i32 {new}, {count}, align 4");
            g.observe_integer(32, &old);
        });
        let last = slot(self, &self.code.hash.clone());
        let generic = self.in_space(&last, self.platform.generic);
        then(self, &generic.name);
        self.load_from(&last, &self.layout.integer(32));
    }

    fn called_kernel(&mut self) {
        let (inner, launch) = (self.symbol("kernel"), self.launch());
        let ty = self.kernel_as(&inner, launch, Self::busy_work).unwrap_or_default();
        let (between, convention) = (self.symbol("between"), self.platform.kernel_convention);
        self.function("void", &format!("@{between}({PARAMETERS})"), "%uniform", |g| {
            let table = define!(g, "load {ty}, ptr addrspace(1) %all.in, align 8");
            put!(g, "call {convention} void @{inner}({PARAMETERS}, {ty} {table})");
            put!(g, "ret void");
        });
        let outer = self.symbol("kernel");
        self.kernel_as(&outer, launch, |g| {
            g.histogram(|g, _| put!(g, "call void @{between}({PARAMETERS})"));
            let result = define!(g, "load i32, ptr addrspace(1) %out, align 4");
            g.observe_integer(32, &result);
        });
    }

    fn linked(&mut self) {
        std::mem::swap(&mut self.program.definitions, &mut self.program.library);
        let (way, table, object) = (self.random.u32(0..4), self.symbol("table"), self.symbol("object"));
        let [first, second] = [(); 2].map(|()| {
            let (symbol, live) = (self.symbol("far"), self.one_of(&[0, 0, 30, 70, 120]));
            let header = format!("{} i32 @{symbol}({CONTEXT}) noinline", if way < 2 { "" } else { "internal" });
            self.function_as(&header, "%uniform", |g| {
                // Only reading leaves the callee free to be declared as one that writes nothing.
                g.under_pressure(live, |g| _ = g.optional(|g| g.chance(70).then(|| g.histogram(|_, _| {}))));
                g.optional(|g| (way > 0 && g.chance(40)).then(|| g.work()));
                put!(g, "ret i32 {}", g.code.hash);
            });
            symbol
        });
        self.program.definitions += &match way {
            0 | 1 => String::new(),
            _ => format!(
                "@{table} = addrspace(1) global [2 x ptr] [ptr @{first}, ptr @{second}]\n\
                 @{object} = addrspace(1) global ptr addrspace(1) @{table}\n"
            ),
        };
        std::mem::swap(&mut self.program.definitions, &mut self.program.library);
        self.program.imports = match way {
            0 => format!("declare i32 @{first}({CONTEXT}) nounwind willreturn nosync nocallback memory(read)\n"),
            1 => format!("declare i32 @{first}({CONTEXT})\n"),
            2 => format!("@{table} = external addrspace(1) global [2 x ptr]\n"),
            _ => format!("@{object} = external addrspace(1) global ptr addrspace(1)\n"),
        };
        self.kernel(|g| {
            g.optional(|g| g.chance(70).then(|| g.histogram(|_, _| {})));
            let callee = match way {
                0 | 1 => format!("@{first}"),
                _ => {
                    let base = match way {
                        2 => format!("@{table}"),
                        _ => define!(g, "load ptr addrspace(1), ptr addrspace(1) @{object}, align 8"),
                    };
                    let index = g.number(0..=1);
                    let entry = define!(g, "getelementptr inbounds ptr, ptr addrspace(1) {base}, i32 {index}");
                    define!(g, "load ptr, ptr addrspace(1) {entry}, align 8")
                }
            };
            let result = define!(g, "call i32 {callee}({CONTEXT})");
            g.observe_integer(32, &result);
        });
    }

    /// None is marked convergent, as rustc leaves them.
    fn with_assembly(&mut self) {
        let is_nvptx = self.platform.family == Family::Nvptx;
        match self.random.u32(0..if is_nvptx { 5 } else { 3 }) {
            0 => self.histogram(Self::load_in_assembly),
            1 => {
                self.with_objects(1, |g| {
                    let word = g.pointer(Need { align: 4, ..Need::reading(4) });
                    if let Some(word) = word.filter(|word| word.segment == Some(g.private_segment())) {
                        let generic = g.in_space(&word, g.platform.generic);
                        g.load_in_assembly(&generic.name);
                    }
                    g.statements(1..=3);
                });
            }
            2 => {
                let callee = self.function_with_a_tile();
                // AMDGPU's back end takes any assembly for a call to any function whose address is taken.
                let text = if is_nvptx { format!("call.uni {callee}, ();") } else { "s_nop 0".into() };
                self.histogram(|g, _| put!(g, "call void asm sideeffect \"{text}\", \"\"()"));
            }
            3 => {
                self.busy_work();
                put!(self, "call void asm sideeffect \"bar.sync 0;\", \"~{{memory}}\"()");
            }
            _ => {
                let bytes = self.one_of(&[16, 32, 44]) << 10;
                let text = format!("{{ .shared .align 4 .b8 tile[{bytes}]; st.volatile.shared.u32 [tile], $0; }}");
                self.histogram(|g, _| put!(g, "call void asm sideeffect \"{text}\", \"r\"(i32 %uniform)"));
            }
        }
    }

    fn load_in_assembly(&mut self, generic: &str) {
        let (text, constraints) = match self.platform.family {
            Family::Nvptx => ("{ .reg .u64 p; cvta.to.local.u64 p, $1; ld.local.u32 $0, [p]; }", "=r,l"),
            _ => ("flat_load_dword $0, $1\\0As_waitcnt 0", "=v,v"),
        };
        let address = define!(self, "ptrtoint ptr {generic} to i64");
        let word = define!(self, "call i32 asm sideeffect \"{text}\", \"{constraints},~{{memory}}\"(i64 {address})");
        self.observe_integer(32, &word);
    }

    /// A function that takes most of a block's shared memory, and whose address is taken.
    fn function_with_a_tile(&mut self) -> String {
        let (symbol, words) = (self.symbol("tiled"), self.one_of(&[8, 11]) << 10);
        self.program.definitions += &format!(
            "\n@{symbol}_tile = internal addrspace(3) global [{words} x i32] undef, align 4\n\
             @{symbol}_address = addrspace(1) global ptr @{symbol}\n\
             define void @{symbol}() noinline {{\n  \
               %index = load volatile i32, ptr addrspace(3) @{symbol}_tile\n  \
               %place = getelementptr i32, ptr addrspace(3) @{symbol}_tile, i32 %index\n  \
               store volatile i32 0, ptr addrspace(3) %place\n  ret void\n}}\n"
        );
        symbol
    }

    /// OptiX shows in a program's name, in its calls, or in both.
    fn optix(&mut self) {
        let (is_named, launch) = (self.chance(70), self.launch());
        let name = format!("{}{}", if is_named { self.one_of(&OPTIX_ENTRIES) } else { "" }, self.symbol("program"));
        self.kernel_as(&name, launch, |g| {
            if !is_named || g.chance(50) {
                let index = define!(g, "call i32 asm \"call ($0), _optix_get_launch_index_x, ();\", \"=r\"()");
                g.observe_integer(32, &index);
            }
            g.busy_work();
        });
    }

    /// One thread of each block counts its arrival, and waits for the count that the launch's size gives.
    fn grid_barrier(&mut self) {
        let counter = self.symbol("arrived");
        self.program.definitions += &format!("\n@{counter} = addrspace(1) global i32 0, align 4\n");
        let wait = |g: &mut Self| {
            let is_nvptx = g.platform.family == Family::Nvptx;
            let blocks = if is_nvptx { define!(g, "call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()") } else { "1".into() };
            define!(g, "atomicrmw add ptr addrspace(1) @{counter}, i32 1 monotonic, align 4");
            let read = g.one_of(&[
                format!("load volatile i32, ptr addrspace(1) @{counter}, align 4"),
                format!("load atomic i32, ptr addrspace(1) @{counter} acquire, align 4"),
                format!("atomicrmw or ptr addrspace(1) @{counter}, i32 0 monotonic, align 4"),
            ]);
            g.until(|g| {
                let arrived = g.code.define(&read);
                define!(g, "icmp uge i32 {arrived}, {blocks}")
            });
        };
        let leads = define!(self, "icmp eq i32 %thread, 0");
        if self.chance(50) {
            self.when(&leads, wait);
        } else {
            let symbol = self.symbol("wait");
            self.function("void", &format!("@{symbol}()"), "0", |g| {
                wait(g);
                put!(g, "ret void");
            });
            self.when(&leads, |g| put!(g, "call void @{symbol}()"));
        }
        self.meet();
    }

    /// `template<bool Stage> kernel`. The instance that stages its work in dynamic shared memory is not run.
    fn template_pair(&mut self) {
        let (name, launch) = (self.symbol("kernel"), self.launch());
        let [plain, staged] = [0, 1].map(|stage| format!("_Z{}{name}ILb{stage}EEvv", name.len()));
        self.program.definitions += &format!(
            "\n@{name}_stage = external addrspace(3) global [0 x i32], align 4\n\
             define {} void @{staged}(i32 %value) {{\n  \
               store volatile i32 %value, ptr addrspace(3) @{name}_stage\n  ret void\n}}\n",
            self.platform.kernel_convention
        );
        self.kernel_as(&plain, launch, Self::busy_work);
    }

    /// A table goes down a tree of calls, or has hundreds of accesses.
    fn multiplying(&mut self) {
        let (table, words) = self.table(&[48, 96, 128]);
        let bump = |g: &mut Self, table: &str| {
            let index = define!(g, "urem i32 {}, {words}", g.code.hash);
            let place = define!(g, "getelementptr inbounds i32, ptr {table}, i32 {index}");
            let old = define!(g, "load i32, ptr {place}, align 4");
            put!(g, "store i32 {}, ptr {place}, align 4", g.code.hash);
            g.observe_integer(32, &old);
        };
        let table = self.in_space(&table, self.platform.generic).name;
        if self.chance(50) {
            return (0..self.one_of(&[50, 200, 400])).for_each(|_| bump(self, &table));
        }
        let mut callee = None;
        for _ in 0..self.random.u32(6..=10) {
            let symbol = self.symbol("level");
            self.function_as(&format!("internal i32 @{symbol}(ptr %table, i32 %hash) noinline"), "%hash", |g| {
                match &callee {
                    Some(callee) => (0..2).for_each(|_| {
                        g.code.hash = define!(g, "call i32 @{callee}(ptr %table, i32 {})", g.code.hash);
                    }),
                    None => bump(g, "%table"),
                }
                put!(g, "ret i32 {}", g.code.hash);
            });
            callee = Some(symbol);
        }
        self.code.hash = define!(self, "call i32 @{}(ptr {table}, i32 {})", callee.unwrap_or_default(), self.code.hash);
    }
}
