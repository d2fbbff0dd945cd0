//! A JSON Schema with its references followed and its keywords read, once for all its documents.

use schemars::Schema;
use serde_json::{Number, Value};

/// What a schema allows at every place of a document.
pub(crate) struct Shapes<'a> {
    choices: Vec<Choice<'a>>,
    pub(super) root: Shape,
}

/// What is allowed at one place: some choices, by their indexes, since a schema may hold itself.
#[derive(Default)]
pub(super) struct Shape(Vec<usize>);

/// One of the types that a place allows, with its rules.
pub(super) struct Choice<'a> {
    /// A type of JSON Schema, or `any`.
    pub ty: &'a str,
    /// For the keywords that only a mistake needs.
    pub schema: &'a Value,
    pub properties: Vec<(&'a str, Shape)>,
    pub required: Vec<&'a str>,
    /// Of a list's items, or of the values under a map's other keys. `None` allows no other key.
    pub members: Option<Shape>,
    /// The only values allowed, if there are any.
    pub words: Vec<&'a str>,
    /// The bounds of a number, or of the length of text or a list.
    pub least: Option<Number>,
    pub most: Option<Number>,
    /// Whether text is read as a list of one.
    pub is_lone_item: bool,
}

impl<'a> Shapes<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        let mut shapes = Self { choices: Vec::new(), root: Shape::default() };
        shapes.root = shapes.read(schema.as_value(), schema.as_value());
        shapes
    }

    pub(super) fn choices(&self, shape: &Shape) -> impl Iterator<Item = &Choice<'a>> {
        shape.0.iter().map(|index| &self.choices[*index])
    }

    fn read(&mut self, schema: &'a Value, root: &'a Value) -> Shape {
        let pointer = keyword(schema, "$ref").as_str().and_then(|target| target.strip_prefix('#'));
        let target = pointer.and_then(|pointer| root.pointer(pointer));
        if let Some(target) = target.or_else(|| keyword(schema, "allOf").get(0)) {
            return self.read(target, root);
        }
        let any_of = keyword(schema, "anyOf").as_array().or(keyword(schema, "oneOf").as_array());
        Shape(match (keyword(schema, "type"), any_of) {
            (Value::String(ty), _) => vec![self.add(ty, schema, root)],
            (types @ Value::Array(_), _) => {
                strings(types).map(|ty| self.add(ty, schema, root)).collect()
            }
            (_, Some(all)) => all.iter().flat_map(|one| self.read(one, root).0).collect(),
            (_, None) => vec![self.add("any", schema, root)],
        })
    }

    fn add(&mut self, ty: &'a str, schema: &'a Value, root: &'a Value) -> usize {
        let is_same = |known: &Choice<'_>| std::ptr::eq(known.schema, schema) && known.ty == ty;
        if let Some(index) = self.choices.iter().position(is_same) {
            return index;
        }
        // It takes its index before its parts are read, since they may lead back to it.
        let index = self.choices.len();
        self.choices.push(Choice::bare(ty, schema));
        let others = keyword(schema, "additionalProperties");
        self.choices[index].members = match ty {
            "array" => Some(self.read(keyword(schema, "items"), root)),
            "object" if *others != false => Some(self.read(others, root)),
            _ => None,
        };
        let properties = keyword(schema, "properties").as_object().filter(|_| ty == "object");
        let read = |(key, rules): (&'a String, _)| (key.as_str(), self.read(rules, root));
        self.choices[index].properties = properties.into_iter().flatten().map(read).collect();
        index
    }
}

impl<'a> Choice<'a> {
    /// The choice without the shapes of its parts.
    fn bare(ty: &'a str, schema: &'a Value) -> Self {
        let [least, most] = match ty {
            "string" => ["minLength", "maxLength"],
            "array" => ["minItems", "maxItems"],
            _ => ["minimum", "maximum"],
        }
        .map(|name| keyword(schema, name).as_number().cloned());
        // schemars states no maximum for the wider integers, but serde would refuse the excess.
        let implied = (keyword(schema, "format") == "uint32").then(|| u32::MAX.into());
        Self {
            ty,
            schema,
            properties: Vec::new(),
            required: strings(keyword(schema, "required")).collect(),
            members: None,
            words: strings(keyword(schema, "enum"))
                .chain(keyword(schema, "const").as_str())
                .collect(),
            least,
            most: most.or(implied),
            is_lone_item: keyword(schema, "x-lone-item") == true,
        }
    }

    /// The shape under one of a map's own keys.
    pub fn property(&self, key: &str) -> Option<&Shape> {
        self.properties.iter().find(|(known, _)| *known == key).map(|(_, shape)| shape)
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The value of a keyword, or null. Among so few, a search is quicker than a hash.
fn keyword<'a>(schema: &'a Value, name: &str) -> &'a Value {
    let found = schema.as_object().and_then(|all| all.iter().find(|(key, _)| *key == name));
    found.map_or(&Value::Null, |(_, value)| value)
}
