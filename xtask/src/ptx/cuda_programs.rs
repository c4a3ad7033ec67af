//! Writes random, well-defined CUDA kernels over local arrays. Whatever is read goes into a hash, which is the result.

use super::programs::Run;
use fastrand::Rng;

pub const PRELUDE: &str = r"
#ifndef __NVCC__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#include <__clang_cuda_builtin_vars.h>
#endif
using u8 = unsigned char; using s8 = signed char; using u16 = unsigned short; using s16 = short;
using u32 = unsigned; using u64 = unsigned long long;
template <class T, int N> struct alignas(N * sizeof(T)) Lanes { T m[N]; };
template <class T, int N> struct Record { T m[N]; };
template <class T> __device__ inline void set(T &to, u32 v) { to = T(u64(v) * 0x100000001u); }
__device__ inline void set(float &to, u32 v) { to = float(v & 0xffff); }
__device__ inline void set(double &to, u32 v) { to = double(v & 0xffff); }
template <class T> __device__ inline u32 get(const T &from) { return u32(u64(from)) + u32(u64(from) >> 40); }
__device__ inline u32 get(const float &from) { return u32(from); }
__device__ inline u32 get(const double &from) { return u32(from); }
#define AGGREGATE(A) \
  template <class T, int N> __device__ inline void set(A<T, N> &to, u32 v) { for (T &m : to.m) set(m, v++); } \
  template <class T, int N> __device__ inline u32 get(const A<T, N> &from) { \
    u32 h = 0; for (const T &m : from.m) h = h * 7 + get(m); return h; }
AGGREGATE(Lanes) AGGREGATE(Record)
";

const INTEGERS: [&str; 8] = ["u8", "s8", "u16", "s16", "u32", "u32", "int", "u64"];
const OTHERS: [&str; 9] = [
    "float",
    "double",
    "Lanes<u8, 4>",
    "Lanes<s16, 2>",
    "Lanes<u32, 2>",
    "Lanes<float, 4>",
    "Lanes<u64, 2>",
    "Record<u8, 3>",
    "Record<u32, 3>",
];

#[derive(Clone)]
struct Array {
    name: String,
    element: &'static str,
    length: u32,
    is_table: bool,
}

struct Writer {
    random: Rng,
    seed: u64,
    has_calls: bool,
    arrays: Vec<Array>,
    /// The counters of the loops around, each with the number that it stays below.
    counters: Vec<(String, u32)>,
    functions: String,
    names: u32,
}

pub fn generate(seed: u64, largest_block: u32, has_calls: bool) -> (String, Run) {
    let random = Rng::with_seed(Rng::with_seed(seed).u64(..));
    let mut writer =
        Writer { random, seed, has_calls, arrays: vec![], counters: vec![], functions: String::new(), names: 0 };
    let bound = writer.one_of(&[1, 32, 64, 96, 100, 128, 128, 256, 512, 1024]).min(largest_block);
    let threads = if writer.random.bool() { bound } else { writer.random.u32(1..=bound) };
    let divisor =
        |writer: &mut Writer, of: u32| Some(writer.one_of(&[1, 1, 2, 3, 4])).filter(|it| of.is_multiple_of(*it));
    let z = divisor(&mut writer, threads).unwrap_or(1);
    let y = divisor(&mut writer, threads / z).unwrap_or(1);
    let bounds = if writer.random.bool() { format!("__launch_bounds__({bound})") } else { String::new() };
    let (kernel, body) = (format!("p{seed}_kernel"), writer.scope(true));
    let source = format!(
        "{}extern \"C\" __global__ void {bounds} {kernel}(const u32 *all, u32 *out, u32 u) {{\n\
         u32 t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, h = t;\n\
         const u32 *in = all + t * 256;\n{body}out[t * 256] = h;\n}}\n",
        writer.functions
    );
    (source, Run { kernel, block: [threads / z / y, y, z], seed, aggregate_bytes: None })
}

impl Writer {
    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// New arrays, work on them, and a read of all that they hold.
    fn scope(&mut self, may_wait: bool) -> String {
        let outer = self.arrays.len();
        let mut text: String = (0..self.one_of(&[1, 1, 2, 2, 3])).map(|_| self.array()).collect();
        text += &self.statements(2);
        if may_wait {
            text += self.one_of(&["", "", "", "", "__syncthreads();\n", "if (in[9] % 5 == 0) return;\n"]);
        }
        text += &self.statements(2);
        for Array { name, length, .. } in self.arrays.split_off(outer) {
            text += &format!("{}for (int i = 0; i < {length}; i++) h = h * 31 + get({name}[i]);\n", self.pragma());
        }
        text
    }

    fn pragma(&mut self) -> &'static str {
        self.one_of(&["", "\n#pragma unroll 1\n", "\n#pragma unroll 1\n", "\n#pragma unroll 2\n"])
    }

    fn array(&mut self) -> String {
        let element = match self.arrays.last().map(|last| last.element) {
            Some(same) if self.random.bool() => same,
            _ if self.random.u32(0..3) == 0 => self.one_of(&OTHERS),
            _ => self.one_of(&INTEGERS),
        };
        let lengths: &[u32] =
            if element.contains('<') { &[2, 3, 4, 8] } else { &[2, 3, 4, 5, 7, 8, 13, 16, 16, 32, 40, 90] };
        let (name, length, style) = (self.name("a"), self.one_of(lengths), self.random.u32(0..8));
        let filling = match style {
            0..2 => {
                let mut value =
                    |at| if style == 1 && at == 1 { "h".into() } else { format!("{}u", self.random.u32(..)) };
                (0..length).map(|at| format!("set({name}[{at}], {});", value(at))).collect()
            }
            2 => format!("for (auto &e : {name}) e = {{}};"),
            _ => format!("{}for (int i = 0; i < {length}; i++) set({name}[i], in[i] + h);", self.pragma()),
        };
        let text = format!("{element} {name}[{length}]; {filling}\n");
        self.arrays.push(Array { name, element, length, is_table: style < 2 });
        text
    }

    /// An index below `length`. Some are bounded in ways that an analysis can see, and some are not.
    fn index(&mut self, length: u32) -> String {
        let counters: Vec<_> = self.counters.iter().filter(|counter| counter.1 <= length).cloned().collect();
        if !counters.is_empty() && self.random.u32(0..3) > 0 {
            let (counter, limit) = self.one_of(&counters);
            let spare = self.random.u32(0..=length - limit);
            return self.one_of(&[format!("{counter} + {spare}"), format!("{} - {counter}", length - 1)]);
        }
        let (word, mask) = (self.random.u32(0..256), (1 << length.ilog2()) - 1);
        let source = self.one_of(&["h".into(), "(h >> 7)".into(), "u".into(), "t".into(), format!("in[{word}]")]);
        match self.random.u32(0..7) {
            0 => self.random.u32(0..length).to_string(),
            1 | 2 => format!("({source} & {mask}) + {}", length - 1 - mask),
            3 => format!("(u8({source}) < {length} ? u8({source}) : {})", length / 2),
            4 => format!("{} + s8({source}) % {}", (length - 1) / 2, length.div_ceil(2)),
            _ => format!("{source} % {length}"),
        }
    }

    fn element(&mut self, array: &Array) -> String {
        format!("{}[{}]", array.name, self.index(array.length))
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.random.u32(1..=3)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let mut alike = self.arrays.clone();
        let array = self.one_of(&alike);
        alike.retain(|other| other.element == array.element && (array.is_table || !other.is_table));
        let (other, Array { name, element, length, is_table }) = (self.one_of(&alike), &array);
        let (own, others, word) = (self.element(&array), self.element(&other), self.random.u32(0..256));
        match self.random.u32(if *is_table { 5 } else { 0 }..if depth == 0 { 8 } else { 15 }) {
            0 => format!("set({own}, h ^ in[{word}]);"),
            1 | 2 if INTEGERS.contains(element) => {
                let operator = if *element == "int" { "^=" } else { self.one_of(&["+=", "-=", "&=", "|=", "^="]) };
                format!("{own} {operator} u16(in[{word}]);")
            }
            1..=3 => format!("{{ auto &x = {own}, &y = {others}; auto held = x; x = y; y = held; }}"),
            4 if element.starts_with(['u', 's', 'i']) => format!("((u8 *){name})[h % sizeof {name}] = in[{word}];"),
            4 => format!("set(h & 4 ? {own} : {others}, h);"),
            5 => format!("h = h * 31 + get(*(h & 2 ? &{own} : &{others}));"),
            6 => format!("h += ((const s8 *){name})[in[{word}] % sizeof {name}];"),
            7 if INTEGERS.contains(element) => {
                let literal = format!("{element}({}u)", self.random.u32(..));
                let bound = self.one_of(&[literal, format!("{element}(in[{word}])"), format!("{element}(~y)")]);
                let [first, second] = [0; 2].map(|_| self.one_of(&["<", ">", "<=", ">="]));
                format!(
                    "{{ auto x = {own}, y = {others}; x = x {first} y ? x : y; y = {bound}; \
                     h = h * 31 + (x {second} y ? get(x) : in[{word}]); }}"
                )
            }
            8 => format!("if (h & 8) {{\n{}}} else {{\n{}}}", self.statements(depth - 1), self.statements(depth - 1)),
            9 | 10 => self.counted_loop((*length).min(9), depth),
            11 => format!("{}for (auto *p = &{own}; p != {name} + {length}; ++p) h = h * 3 + get(*p);", self.pragma()),
            12 => format!("{{ auto *p = &{own}; while (p > {name} && get(*p) & 3) --p; h += p - {name}; }}"),
            13 if self.has_calls => self.call(&array),
            14 if self.arrays.len() < 3 => format!("{{\n{}}}", self.scope(false)),
            _ => format!("h = h * 31 + get({own});"),
        }
    }

    fn counted_loop(&mut self, limit: u32, depth: u32) -> String {
        let (i, ty, step) = (self.name("i"), self.one_of(&["int", "int", "long", "short"]), self.one_of(&[1, 1, 2, 3]));
        let end =
            self.one_of(&[limit.to_string(), format!("int(u % {})", limit + 1), format!("int(in[3] % {})", limit + 1)]);
        let upwards = format!("{ty} {i} = 0; {i} < {end}; {i} += {step}");
        let head = self.one_of(&[upwards, format!("{ty} {i} = {end} - 1; {i} >= 0; {i} -= {step}")]);
        self.counters.push((i, limit));
        let body = self.statements(depth - 1);
        self.counters.pop();
        format!("{}for ({head}) {{\n{body}{}}}", self.pragma(), self.one_of(&["", "", "if (h % 7 == 0) break;"]))
    }

    /// Passes the array to a function that is not inlined, and that may have arrays of its own.
    fn call(&mut self, array: &Array) -> String {
        let function = self.name(&format!("p{}_f", self.seed));
        let outer = (std::mem::replace(&mut self.arrays, vec![array.clone()]), std::mem::take(&mut self.counters));
        self.has_calls = self.random.u32(0..4) == 0;
        let body = if self.random.u32(0..3) == 0 { self.scope(false) } else { self.statements(1) };
        ((self.arrays, self.counters), self.has_calls) = (outer, true);
        let Array { name, element, length, .. } = array;
        self.functions += &format!(
            "static __device__ __attribute__((noinline)) u32 {function}({element} (&{name})[{length}], const u32 *in, \
             Lanes<s8, 2> pair, u32 h, u32 t, u32 u) {{\nh += get(pair);\n{body}return h;\n}}\n"
        );
        format!("h = {function}({name}, in, {{{{s8(h), s8(u)}}}}, h, t, u);")
    }
}
