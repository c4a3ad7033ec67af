//! Every operation on wide integers, on PoCL, against big-integer arithmetic.

use crate::harness::{Target, WORDS, around_body, back_end, compile, run_on_pocl};
use anyhow::{Result, ensure};
use num_bigint::{BigInt, BigUint};
use num_traits::{FromPrimitive, One, Signed, ToPrimitive, Zero};
use std::fmt::Write;
use xtask::opencl::Argument;

/// The words between one operand or result and the next.
const STRIDE: usize = 8;
const WORK_ITEMS: usize = 512;

/// What an operation can read: `%a`, `%b`, `%s` (less than the width) and the double `%f`.
struct Operands {
    bits: u64,
    a: BigInt,
    b: BigInt,
    s: u64,
    f: f64,
}

impl Operands {
    /// Mostly from words at the edges, which make carries ripple and comparisons tie.
    fn random(bits: u64, random: &mut fastrand::Rng) -> Self {
        let mut number = || {
            let word = |_| [0, 0, 1, u64::MAX, u64::MAX, 1 << 63, random.u64(..), random.u64(..)][random.usize(..8)];
            (0..4).map(word).fold(BigInt::ZERO, |number, word| (number << 64) + word) % (BigInt::one() << bits)
        };
        let (a, b) = (number(), number());
        let b = if b.is_zero() { BigInt::from(10) } else { b };
        let s = [0, 63, 64, bits - 1, random.u64(..bits), random.u64(..bits)][random.usize(..6)];
        let ordinary = (random.f64() - 0.5) * 2f64.powi(random.i32(-2..bits as i32 + 4));
        let f =
            [f64::NAN, f64::INFINITY, -(2f64.powi(bits as i32 - 1))].get(random.usize(..16)).map_or(ordinary, |f| *f);
        Self { bits, a, b, s, f }
    }

    fn image(&self) -> Vec<u32> {
        let mut image = Vec::new();
        for number in [self.a.clone(), self.b.clone(), self.s.into(), self.f.to_bits().into()] {
            let end = image.len() + STRIDE;
            image.extend(number.to_u32_digits().1);
            image.resize(end, 0);
        }
        image.resize(WORDS, 0);
        image
    }

    fn modulus(&self) -> BigInt {
        BigInt::one() << self.bits
    }

    fn signed(&self) -> (BigInt, BigInt) {
        let signed = |number: &BigInt| if number.bit(self.bits - 1) { number - self.modulus() } else { number.clone() };
        (signed(&self.a), signed(&self.b))
    }

    fn clamp(&self, number: BigInt, signed: bool) -> BigInt {
        let lowest = if signed { -self.modulus() / 2 } else { BigInt::ZERO };
        number.clamp(lowest.clone(), lowest + self.modulus() - 1)
    }

    fn overflows(&self, number: BigInt, signed: bool) -> BigInt {
        (self.clamp(number.clone(), signed) != number).into()
    }

    fn truncated(&self) -> BigInt {
        BigInt::from_f64(self.f.clamp(f64::MIN, f64::MAX)).unwrap_or_default()
    }
}

/// IR that defines `%r`, with `iW` for the wide type, and the number that it should give.
type Operation = (String, fn(&Operands) -> BigInt);

fn binary(operator: &str, right: &str) -> String {
    format!("%r = {operator} iW %a, {right}")
}

fn call(intrinsic: &str, rest: &str) -> String {
    format!("%r = call iW @llvm.{intrinsic}(iW %a{rest})")
}

fn test(predicate: &str) -> String {
    format!("%rt = icmp {predicate} iW %a, %b\n%r = zext i1 %rt to iW")
}

fn overflow(operator: &str) -> String {
    let both = format!("%rp = call {{iW, i1}} @llvm.{operator}.with.overflow(iW %a, iW %b)");
    format!("{both}\n%rt = extractvalue {{iW, i1}} %rp, 1\n%r = zext i1 %rt to iW")
}

fn to_float(operator: &str, float: &str, bits: u32) -> String {
    format!("%rf = {operator} iW %a to {float}\n%ri = bitcast {float} %rf to i{bits}\n%r = zext i{bits} %ri to iW")
}

fn arithmetic() -> Vec<Operation> {
    vec![
        (binary("add", "%b"), |x| &x.a + &x.b),
        (binary("sub", "%b"), |x| &x.a - &x.b),
        (binary("mul", "%b"), |x| &x.a * &x.b),
        (binary("mul", "1000000007"), |x| &x.a * 1_000_000_007),
        (binary("udiv", "%b"), |x| &x.a / &x.b),
        (binary("urem", "%b"), |x| &x.a % &x.b),
        (binary("sdiv", "-77"), |x| x.signed().0 / -77),
        (binary("srem", "77"), |x| x.signed().0 % 77),
        (binary("and", "%b"), |x| &x.a & &x.b),
        (binary("or", "%b"), |x| &x.a | &x.b),
        (binary("xor", "-1"), |x| !&x.a),
        (binary("shl", "%s"), |x| &x.a << x.s),
        (binary("lshr", "%s"), |x| &x.a >> x.s),
        (binary("ashr", "%s"), |x| x.signed().0 >> x.s),
        (binary("shl", "13"), |x| &x.a << 13),
        (binary("shl", "64"), |x| &x.a << 64),
        (binary("lshr", "40"), |x| &x.a >> 40),
        (binary("ashr", "7"), |x| x.signed().0 >> 7),
        (binary("ashr", "64"), |x| x.signed().0 >> 64),
        (test("eq"), |x| (x.a == x.b).into()),
        (test("ult"), |x| (x.a < x.b).into()),
        (test("uge"), |x| (x.a >= x.b).into()),
        (test("sle"), |x| (x.signed().0 <= x.signed().1).into()),
        (test("sgt"), |x| (x.signed().0 > x.signed().1).into()),
        ("%rt = trunc iW %a to i8\n%r = sext i8 %rt to iW".into(), |x| {
            ((&x.a & BigInt::from(255)) ^ BigInt::from(128)) - 128
        }),
        ("%rw = sext iW %a to i300\n%rs = lshr i300 %rw, 30\n%r = trunc i300 %rs to iW".into(), |x| x.signed().0 >> 30),
        ("%r = freeze iW %a".into(), |x| x.a.clone()),
    ]
}

fn intrinsics_and_floats() -> Vec<Operation> {
    vec![
        (call("abs", ", i1 false"), |x| x.signed().0.abs()),
        (call("ctpop", ""), |x| x.a.magnitude().count_ones().into()),
        (call("ctlz", ", i1 false"), |x| (x.bits - x.a.bits()).into()),
        (call("cttz", ", i1 false"), |x| x.a.trailing_zeros().unwrap_or(x.bits).into()),
        (call("umin", ", iW %b"), |x| x.a.clone().min(x.b.clone())),
        (call("smax", ", iW %b"), |x| x.signed().0.max(x.signed().1)),
        (call("scmp", ", iW %b"), |x| (x.signed().0 - x.signed().1).signum()),
        (call("fshl", ", iW %b, iW %s"), |x| ((&x.a << x.bits) + &x.b) << x.s >> x.bits),
        (call("fshr", ", iW %b, iW %s"), |x| ((&x.a << x.bits) + &x.b) >> x.s),
        (call("uadd.sat", ", iW %b"), |x| x.clamp(&x.a + &x.b, false)),
        (call("usub.sat", ", iW %b"), |x| x.clamp(&x.a - &x.b, false)),
        (call("ssub.sat", ", iW %b"), |x| x.clamp(x.signed().0 - x.signed().1, true)),
        (overflow("sadd"), |x| x.overflows(x.signed().0 + x.signed().1, true)),
        (overflow("usub"), |x| x.overflows(&x.a - &x.b, false)),
        (overflow("umul"), |x| x.overflows(&x.a * &x.b, false)),
        (overflow("smul"), |x| x.overflows(x.signed().0 * x.signed().1, true)),
        (to_float("uitofp", "float", 32), |x| x.a.to_f32().unwrap().to_bits().into()),
        (to_float("sitofp", "double", 64), |x| x.signed().0.to_f64().unwrap().to_bits().into()),
        ("%r = call iW @llvm.fptoui.sat(double %f)".into(), |x| x.clamp(x.truncated(), false)),
        ("%r = call iW @llvm.fptosi.sat(double %f)".into(), |x| x.clamp(x.truncated(), true)),
        ("%rw = zext iW %a to i208\n%rs = call i208 @llvm.bswap(i208 %rw)\n%r = trunc i208 %rs to iW".into(), |x| {
            let mut bytes = x.a.to_bytes_le().1;
            bytes.resize(26, 0);
            BigUint::from_bytes_be(&bytes).into()
        }),
    ]
}

fn body(bits: u64, operations: &[Operation]) -> Result<String> {
    let mut body = String::from("define internal void @body(ptr addrspace(1) %out, ptr addrspace(1) %in) {\n");
    for (index, (name, kind)) in [("a", "iW"), ("b", "iW"), ("s", "iW"), ("f", "double")].iter().enumerate() {
        writeln!(body, "%in{index} = getelementptr [{STRIDE} x i32], ptr addrspace(1) %in, i32 {index}")?;
        writeln!(body, "%{name} = load {kind}, ptr addrspace(1) %in{index}")?;
    }
    for (index, (code, _)) in operations.iter().enumerate() {
        writeln!(body, "{}", code.replace("%r", &format!("%r{index}")))?;
        writeln!(body, "%out{index} = getelementptr [{STRIDE} x i32], ptr addrspace(1) %out, i32 {index}")?;
        writeln!(body, "store iW %r{index}, ptr addrspace(1) %out{index}")?;
    }
    Ok((body + "ret void\n}").replace("iW", &format!("i{bits}")))
}

fn check(bits: u64, level: &str, operations: &[Operation]) -> Result<()> {
    let module = around_body(&body(bits, operations)?, Target::Spirv);
    let spirv = back_end(&compile(&module, Target::Spirv, &[level])?, Target::Spirv, level)?;
    let mut random = fastrand::Rng::with_seed(bits);
    let operands: Vec<_> = (0..WORK_ITEMS).map(|_| Operands::random(bits, &mut random)).collect();
    let mut output = vec![0; WORK_ITEMS * WORDS];
    let mut input: Vec<_> = operands.iter().flat_map(Operands::image).collect();
    run_on_pocl(&spirv, WORK_ITEMS, &mut [Argument::Buffer(&mut output), Argument::Buffer(&mut input)])?;
    for (x, results) in operands.iter().zip(output.chunks(WORDS)) {
        for ((code, model), found) in operations.iter().zip(results.chunks(STRIDE)) {
            let (found, expected) = (BigInt::from(BigUint::from_slice(found)), model(x) & (x.modulus() - 1));
            let Operands { a, b, s, f, .. } = x;
            ensure!(
                found == expected,
                "i{bits} {level}: {code}\ngives {found:x}, not {expected:x}, on {a:x} {b:x} {s} {f:e}"
            );
        }
    }
    Ok(())
}

/// One bit more than a word, whole words, and three words with an odd size in memory.
const RUNS: [(u64, &str); 3] = [(65, "-O0"), (128, "-O3"), (184, "-O0")];

#[test]
fn arithmetic_is_exact() -> Result<()> {
    RUNS.iter().try_for_each(|&(bits, level)| check(bits, level, &arithmetic()))
}

#[test]
fn intrinsics_and_float_conversions_are_exact() -> Result<()> {
    RUNS.iter().try_for_each(|&(bits, level)| check(bits, level, &intrinsics_and_floats()))
}
