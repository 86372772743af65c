//! Refuses YAML that would take long to parse or swell when its aliases are filled in.

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

/// The parser's time grows with the nesting of brackets times the length.
const MAX_BRACKETS: usize = 500;
/// With aliases filled in. A text counts by its bytes.
const MAX_SIZE: usize = 1 << 20;
const VALUE_SIZE: usize = 16;

/// The cause and the remedy, if it is too large. Other faults are left for the real parse to name.
pub(super) fn excess(text: &str) -> Option<String> {
    if text.matches(['[', '{']).count() > MAX_BRACKETS {
        return Some(format!("has over {MAX_BRACKETS} brackets; write lists and groups on indented lines"));
    }
    let size = Cell::new(0);
    let _ = SizeCounter(&size).deserialize(serde_yaml::Deserializer::from_str(text));
    (size.get() > MAX_SIZE).then(|| "is too large with its aliases filled in; keep only settings in it".to_owned())
}

/// Walks a value without keeping it, and stops at the limit.
#[derive(Clone, Copy)]
struct SizeCounter<'a>(&'a Cell<usize>);

impl SizeCounter<'_> {
    fn add<E: de::Error>(self, size: usize) -> Result<(), E> {
        self.0.set(self.0.get() + size);
        if self.0.get() > MAX_SIZE { Err(E::custom("too large")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for SizeCounter<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.add(VALUE_SIZE)?;
        deserializer.deserialize_any(self)
    }
}

/// Values of a fixed size, which `deserialize` has counted.
macro_rules! counted_already {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        })*
    };
}

impl<'de> Visitor<'de> for SizeCounter<'_> {
    type Value = ();

    counted_already!(visit_unit(), visit_none(), visit_bool(bool), visit_f64(f64));
    counted_already!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.add(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant_seed(self)?.1.newtype_variant_seed(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_swells_is_refused_and_ordinary_aliases_are_not() {
        let repeated = |value: &str| format!("z: !tag ~\na: &a {value}\nb:\n{}", "- *a\n".repeat(5000));
        for text in [repeated(&"x".repeat(9000)), repeated(&format!("[{}]", "1,".repeat(9000))), "[".repeat(200_000)] {
            assert!(excess(&text).is_some());
        }
        assert_eq!(excess("a: &a {x: [1, true, 2.5]}\nb:\n  <<: *a\n"), None);
    }
}
