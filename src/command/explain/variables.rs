//! Reads the variables that each function keeps in local memory from a cubin's DWARF.

use gimli::{AttributeValue, EndianSlice, LittleEndian, UnitOffset, constants::*};
use object::{Object, ObjectSection};
use scratch_ptx::syntax::Loc;

/// The address class of local memory, in the PTX Writer's Guide to Interoperability.
const LOCAL: DwAddr = DwAddr(6);
/// More links than any real entry is away from its name or size.
const FARTHEST: usize = 32;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

pub struct Variable {
    /// The symbol of the function that has it.
    pub function: String,
    pub name: String,
    pub bytes: u64,
    pub declared: Option<Loc>,
}

/// In the order of their declarations. Nothing if the DWARF cannot be read.
pub fn read(cubin: &[u8]) -> Option<Vec<Variable>> {
    let file = object::File::parse(cubin).ok()?;
    let section = |id: gimli::SectionId| {
        let data = file.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data());
        data.map(|data| Bytes::new(data, LittleEndian))
    };
    let (dwarf, mut variables) = (gimli::Dwarf::load(section).ok()?, Vec::new());
    let mut headers = dwarf.units();
    while let Some(header) = headers.next().ok()? {
        let unit = dwarf.unit(header).ok()?;
        let (unit, mut function) = (Unit(unit.unit_ref(&dwarf)), None);
        let mut entries = unit.0.entries();
        while let Some((_, entry)) = entries.next_dfs().ok()? {
            let (at, class) = (entry.offset(), entry.attr_value(DW_AT_address_class).ok()?);
            if entry.tag() == DW_TAG_subprogram && entry.attr(DW_AT_low_pc).ok()?.is_some() {
                function = unit.text(at, DW_AT_MIPS_linkage_name).or_else(|| unit.text(at, DW_AT_name));
            } else if [DW_TAG_variable, DW_TAG_formal_parameter].contains(&entry.tag())
                && class == Some(AttributeValue::AddressClass(LOCAL))
            {
                variables.extend(function.as_ref().and_then(|function| unit.variable(function, at)));
            }
        }
    }
    Some(variables)
}

struct Unit<'a>(gimli::UnitRef<'a, Bytes<'a>>);

impl<'a> Unit<'a> {
    fn variable(&self, function: &str, at: UnitOffset) -> Option<Variable> {
        let [file, line] =
            [DW_AT_decl_file, DW_AT_decl_line].map(|name| number(self.attribute(at, name))?.try_into().ok());
        Some(Variable {
            function: function.to_owned(),
            name: self.text(at, DW_AT_name)?,
            bytes: self.size(at)?,
            declared: file.zip(line).map(|(file, line)| Loc { file, line, column: 0 }),
        })
    }

    /// An entry's own, or that of the declaration which it stands for.
    fn attribute(&self, at: UnitOffset, name: DwAt) -> Option<AttributeValue<Bytes<'a>>> {
        let own = |at, name| self.0.entry(at).ok()?.attr_value(name).ok()?;
        let declaration =
            |&at: &_| self.target(own(at, DW_AT_abstract_origin).or_else(|| own(at, DW_AT_specification)));
        std::iter::successors(Some(at), declaration).take(FARTHEST).find_map(|at| own(at, name))
    }

    fn target(&self, reference: Option<AttributeValue<Bytes>>) -> Option<UnitOffset> {
        match reference? {
            AttributeValue::UnitRef(at) => Some(at),
            AttributeValue::DebugInfoRef(at) => at.to_unit_offset(&self.0.header),
            _ => None,
        }
    }

    fn text(&self, at: UnitOffset, name: DwAt) -> Option<String> {
        Some(String::from_utf8_lossy(&self.0.attr_string(self.attribute(at, name)?).ok()?).into_owned())
    }

    fn size(&self, mut at: UnitOffset) -> Option<u64> {
        let mut count = 1_u64;
        for _ in 0..FARTHEST {
            at = self.target(self.attribute(at, DW_AT_type))?;
            if let Some(bytes) = number(self.attribute(at, DW_AT_byte_size)) {
                return count.checked_mul(bytes);
            }
            let mut tree = self.0.entries_tree(Some(at)).ok()?;
            let root = tree.root().ok()?;
            if [DW_TAG_pointer_type, DW_TAG_reference_type].contains(&root.entry().tag()) {
                return count.checked_mul(8);
            }
            let mut dimensions = root.children();
            while let Some(dimension) = dimensions.next().ok()? {
                count = count.checked_mul(number(dimension.entry().attr_value(DW_AT_count).ok()?)?)?;
            }
        }
        None
    }
}

fn number(value: Option<AttributeValue<Bytes>>) -> Option<u64> {
    match value? {
        AttributeValue::FileIndex(index) => Some(index),
        value => value.udata_value(),
    }
}
