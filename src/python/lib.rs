//! `gpu_scratch._native`: the PTX front end and the command line, for the Python beside it. `_native.pyi` has the types.

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use scratch_command::Installation;
use scratch_planner::options::Options;
use scratch_ptx::Settings;
use scratch_ptx::ptxas::{Assembler, Job, Ptxas};
use std::cell::OnceCell;
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

pyo3::create_exception!(gpu_scratch, Error, PyException, "The PTX cannot be read, or scratch has failed.");
pyo3::create_exception!(gpu_scratch, Denied, Error, "An object stays in local memory, and `deny` is set.");

/// Each option's name and value.
type Given = Vec<(String, String)>;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<Error>())?;
    module.add("Denied", module.py().get_type::<Denied>())?;
    module.add_function(wrap_pyfunction!(optimize, module)?)?;
    module.add_function(wrap_pyfunction!(fingerprint, module)?)?;
    module.add_function(wrap_pyfunction!(find_ptxas, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)
}

#[derive(FromPyObject)]
struct Request {
    ptx: String,
    options: Given,
    processor: Option<String>,
    /// The framework's block size, which the user's comes before.
    block_size: Option<u32>,
    /// The framework's own promise.
    max_block_size: Option<u32>,
    max_registers: Option<u32>,
    portable: bool,
    relocatable: bool,
    assembler: Option<Tool>,
}

#[derive(FromPyObject)]
enum Tool {
    Program(PathBuf),
    /// Takes PTX and a processor, and returns the log of `ptxas -v`.
    Function(Py<PyAny>),
}

/// Returns the new PTX, and as JSON the functions' reports and the warnings.
#[pyfunction]
fn optimize(py: Python, request: Request) -> PyResult<(String, String)> {
    let mut options = options(&request.options)?;
    options.block_size = options.block_size.or(request.block_size);
    options.max_block_size = request.max_block_size.or(options.max_block_size);
    py.detach(|| guarded(|| run(&request, options)))
}

fn run(request: &Request, options: Options) -> PyResult<(String, String)> {
    let interruption = OnceCell::new();
    let max_registers = request.max_registers.or(options.max_registers);
    let assembler = request.assembler.as_ref().map(|tool| match tool {
        Tool::Program(program) => {
            let arguments = max_registers.iter().map(|limit| format!("--maxrregcount={limit}").into()).collect();
            Box::new(Ptxas { program: program.clone(), arguments }) as Box<dyn Assembler>
        }
        Tool::Function(function) => Box::new(Callback { function, interruption: &interruption }),
    });
    let settings = Settings {
        options,
        processor: request.processor.clone(),
        embedded: request.portable,
        relocatable: request.relocatable,
        max_registers,
        assembler: assembler.as_deref(),
        ..Settings::default()
    };
    let result = scratch_ptx::optimize(&request.ptx, &settings);
    if let Some(interruption) = interruption.get() {
        return Err(Python::attach(|py| interruption.clone_ref(py)));
    }
    let optimized = result.map_err(|error| match error.line {
        Some(_) => Error::new_err(error.to_string()),
        None => PyValueError::new_err(error.to_string()),
    })?;
    if !optimized.denied.is_empty() {
        return Err(Denied::new_err(optimized.denied.join("\n")));
    }
    let functions = optimized.report.functions.iter().filter(|function| !function.objects.is_empty());
    let functions: Vec<_> = functions.map(|function| (scratch_explain::demangle(&function.name), function)).collect();
    Ok((optimized.ptx, serde_json::json!({ "functions": functions, "warnings": optimized.warnings }).to_string()))
}

struct Callback<'a> {
    function: &'a Py<PyAny>,
    /// What must reach the program, such as `KeyboardInterrupt`.
    interruption: &'a OnceCell<PyErr>,
}

impl Assembler for Callback<'_> {
    fn log(&self, job: Job) -> Result<String, String> {
        Python::attach(|py| {
            self.function.call1(py, (job.ptx, job.processor)).and_then(|log| log.extract(py)).map_err(|error| {
                let message = error.to_string();
                if !error.is_instance_of::<PyException>(py) {
                    self.interruption.get_or_init(|| error);
                }
                message
            })
        })
    }
}

/// Also checks the options, and the files that they name.
#[pyfunction]
fn fingerprint(given: Given, code: PathBuf) -> PyResult<u64> {
    guarded(|| scratch_command::fingerprint(&options(&given)?, &code).map_err(|it| PyValueError::new_err(it.message)))
}

#[pyfunction]
fn find_ptxas(code: PathBuf) -> Option<PathBuf> {
    scratch_command::find_cuda_tool("ptxas", &Installation { program: PathBuf::new(), code, llvm: None })
}

#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>, program: PathBuf, code: PathBuf) -> PyResult<u8> {
    py.detach(|| guarded(|| Ok(scratch_command::run(arguments, &Installation { program, code, llvm: None }))))
}

fn options(given: &Given) -> PyResult<Options> {
    let mut options = Options::default();
    let set = given.iter().try_for_each(|(key, value)| options.set(key, value));
    let environment = set.and_then(|()| Options::from_environment());
    Ok(options.or(environment.map_err(|error| PyValueError::new_err(error.to_string()))?))
}

/// PyO3 would raise a panic as a `BaseException`, which a program's handlers let through.
fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::new_err("internal error; please report it")))
}
