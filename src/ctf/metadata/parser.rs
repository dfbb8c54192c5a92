//! Follows statements into the bodies that they open and out again, and resolves the names of types.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use nom::combinator::opt;

use super::attributes::{self, Attributes};
use super::error::Fault;
use super::grammar::{
    self, BlockKind, Container, Declarator, Located, Path, Purpose, Specifier, Statement,
};
use super::tokens::{Rule, space};
use super::types::{Member, Shape, Type};
use crate::{ErrorKind, Limits};

/// A `trace`, an `event` or the like.
#[derive(Debug)]
pub(super) struct Block<'a> {
    pub(super) at: &'a str,
    pub(super) kind: BlockKind,
    pub(super) attributes: Attributes<'a>,
    /// By names such as `packet.header`.
    pub(super) scopes: BTreeMap<String, Located<'a, Type<'a>>>,
}

/// What has been opened by a `{`.
enum Body<'a> {
    Block(Block<'a>),
    /// The statement that it lies in, which has its specifier, and its members so far.
    Type {
        at: &'a str,
        purpose: Purpose<'a>,
        specifier: Specifier<'a>,
        members: Vec<Member<'a>>,
    },
}

/// A type, or a name that may need a `*` to be one.
enum Specified<'a> {
    Type(Type<'a>),
    Name(String),
}

type Names<'a> = BTreeMap<String, Type<'a>>;

struct Parser<'a, 'l> {
    rest: &'a str,
    limits: &'l Limits,
    /// Each with the types that are named in it.
    open: Vec<(Body<'a>, Names<'a>)>,
    root: Names<'a>,
    blocks: Vec<Block<'a>>,
}

pub(super) fn blocks<'a>(text: &'a str, limits: &Limits) -> Result<Vec<Block<'a>>, Fault<'a>> {
    let mut parser =
        Parser { rest: text, limits, open: Vec::new(), root: Names::new(), blocks: Vec::new() };
    parser.take(space)?;
    while !parser.rest.is_empty() || !parser.open.is_empty() {
        let at = parser.rest;
        let statement = parser.take(grammar::statement)?;
        parser.statement(at, statement)?;
    }
    Ok(parser.blocks)
}

impl<'a> Parser<'a, '_> {
    fn take<T>(&mut self, mut rule: impl Rule<'a, T>) -> Result<T, Fault<'a>> {
        let taken;
        (self.rest, taken) = rule.parse(self.rest)?;
        Ok(taken)
    }

    fn statement(&mut self, at: &'a str, statement: Statement<'a>) -> Result<(), Fault<'a>> {
        match (statement, self.open.last_mut()) {
            (Statement::Block(kind), None) => self.open(
                at,
                Body::Block(Block {
                    at,
                    kind,
                    attributes: Attributes::default(),
                    scopes: BTreeMap::new(),
                }),
            ),
            (Statement::Block(_), Some(_)) => {
                Err(Fault::new(at, "a block begins inside another, which lacks its `}`"))
            }
            (Statement::Attribute(attribute), Some((Body::Block(block), _))) => {
                block.attributes.0.push(attribute);
                Ok(())
            }
            (Statement::Attribute(_), _) => Err(Fault::new(at, "an attribute belongs in a block")),
            (Statement::Type(purpose, specifier), _) => match self.specify(at, &specifier)? {
                Some(specified) => self.end_statement(at, purpose, &specified),
                None => self.open(at, Body::Type { at, purpose, specifier, members: Vec::new() }),
            },
            (Statement::Close, _) => self.close(at),
        }
    }

    fn open(&mut self, at: &'a str, body: Body<'a>) -> Result<(), Fault<'a>> {
        // A block and a scope's own struct do not count.
        self.check_depth(at, self.open.len())?;
        self.open.push((body, Names::new()));
        Ok(())
    }

    fn close(&mut self, at: &'a str) -> Result<(), Fault<'a>> {
        let (at, purpose, specifier, members) =
            match self.open.pop().ok_or(Fault::new(at, "this `}` closes nothing"))?.0 {
                Body::Type { at, purpose, specifier, members } => (at, purpose, specifier, members),
                Body::Block(block) => {
                    self.blocks.push(block);
                    return self.take(grammar::semicolon);
                }
            };
        let (name, closed) = match specifier {
            Specifier::Variant { name, tag } => (
                name.map(|name| format!("variant {name}")),
                Type::variant(members, tag.map(|tag| (at, tag)))?,
            ),
            specifier => {
                let name = if let Specifier::Struct { name } = specifier { name } else { None };
                let alignment = self.take(opt(grammar::align_attribute))?;
                (
                    name.map(|name| format!("struct {name}")),
                    aligned(Type::structure(members)?, alignment)?,
                )
            }
        };
        self.check_depth(at, closed.depth)?;
        name.map_or(Ok(()), |name| self.define(at, name, closed.clone()))?;
        self.end_statement(at, purpose, &Specified::Type(closed))
    }

    /// What a specifier stands for, unless its body is yet to come.
    fn specify(
        &mut self,
        at: &'a str,
        specifier: &Specifier<'a>,
    ) -> Result<Option<Specified<'a>>, Fault<'a>> {
        Ok(Some(Specified::Type(match specifier.clone() {
            Specifier::Struct { .. } | Specifier::Variant { .. } => return Ok(None),
            Specifier::Named(name) => return Ok(Some(Specified::Name(name))),
            Specifier::Integer(attributes) => Type::integer(at, &Attributes(attributes))?,
            Specifier::Float(attributes) => Type::float(at, &Attributes(attributes))?,
            Specifier::String => Type::string(),
            Specifier::AlignedStruct(name, alignment) => {
                aligned(self.find(at, &format!("struct {name}"))?, Some(alignment))?
            }
            Specifier::TaggedVariant(name, tag) => {
                tagged(self.find(at, &format!("variant {name}"))?, (at, tag))
            }
            Specifier::Enum { name, container, enumerators } => {
                let integer = match container {
                    Container::Named(name) => self.find(at, &name)?,
                    Container::Integer(attributes) => Type::integer(at, &Attributes(attributes))?,
                };
                let enumeration = integer.with_labels(at, enumerators)?;
                name.map_or(Ok(()), |name| {
                    self.define(at, format!("enum {name}"), enumeration.clone())
                })?;
                enumeration
            }
        })))
    }

    /// Reads what follows a specifier, up to the `;`.
    fn end_statement(
        &mut self,
        at: &'a str,
        purpose: Purpose<'a>,
        specified: &Specified<'a>,
    ) -> Result<(), Fault<'a>> {
        match purpose {
            Purpose::Typealias => {
                let (declarator, name, pointers) = self.take(grammar::alias)?;
                let aliased = self.declare(at, specified, declarator)?;
                self.define(at, with_pointers(&name, pointers), aliased)?;
            }
            Purpose::Assignment(path) => {
                let assigned = self.resolve(at, specified, 0)?;
                let Some((Body::Block(block), _)) = self.open.last_mut() else {
                    return Err(Fault::new(at, "a scope belongs in a block"));
                };
                if block.scopes.insert(path.join("."), (at, assigned)).is_some() {
                    return Err(Fault::new(at, "this scope has been given already"));
                }
            }
            Purpose::Typedef | Purpose::Declaration => {
                let declarators = self.take(grammar::declarators)?;
                if declarators.is_empty() {
                    self.resolve(at, specified, 0)?;
                }
                for declarator in declarators {
                    let (name_at, name) = (declarator.at, declarator.name);
                    let member_type = self.declare(at, specified, declarator)?;
                    match (&purpose, self.open.last_mut()) {
                        (Purpose::Typedef, _) => self.define(name_at, name.into(), member_type)?,
                        (_, Some((Body::Type { members, .. }, _))) => members.push(Member {
                            at: name_at,
                            declared_name: name,
                            name,
                            member_type,
                        }),
                        _ => {
                            return Err(Fault::new(at, "a field belongs in a struct or a variant"));
                        }
                    }
                }
            }
        }
        self.take(grammar::semicolon)
    }

    /// The type that a declarator makes of the one before it.
    fn declare(
        &self,
        at: &'a str,
        specified: &Specified<'a>,
        declarator: Declarator<'a>,
    ) -> Result<Type<'a>, Fault<'a>> {
        let element = self.resolve(at, specified, declarator.pointers)?;
        self.check_depth(at, element.depth.saturating_add(declarator.lengths.len()))?;
        declarator.lengths.into_iter().rev().try_fold(element, Type::repeated)
    }

    fn resolve(
        &self,
        at: &'a str,
        specified: &Specified<'a>,
        pointers: usize,
    ) -> Result<Type<'a>, Fault<'a>> {
        match specified {
            Specified::Name(name) => self.find(at, &with_pointers(name, pointers)),
            Specified::Type(_) if pointers > 0 => {
                Err(Fault::new(at, "a pointer needs a typealias of its own"))
            }
            Specified::Type(specified) => Ok(specified.clone()),
        }
    }

    fn find(&self, at: &'a str, name: &str) -> Result<Type<'a>, Fault<'a>> {
        let mut levels = self.open.iter().rev().map(|(_, names)| names).chain([&self.root]);
        levels
            .find_map(|names| names.get(name))
            .cloned()
            .ok_or(Fault::new(at, "this type has not been declared"))
    }

    fn define(&mut self, at: &'a str, name: String, defined: Type<'a>) -> Result<(), Fault<'a>> {
        let names = self.open.last_mut().map_or(&mut self.root, |(_, names)| names);
        names.insert(name, defined).map_or(Ok(()), |_| {
            Err(Fault::new(at, "a type of this name has been declared here already"))
        })
    }

    fn check_depth(&self, at: &'a str, depth: usize) -> Result<(), Fault<'a>> {
        let fault = Fault::new(at, "types nest deeper than the limit").of_kind(ErrorKind::TooDeep);
        if depth > self.limits.max_depth().saturating_add(1) { Err(fault) } else { Ok(()) }
    }
}

fn with_pointers(name: &str, pointers: usize) -> String {
    format!("{name}{}", "*".repeat(pointers))
}

fn aligned<'a>(
    structure: Type<'a>,
    least: Option<Located<'a, i128>>,
) -> Result<Type<'a>, Fault<'a>> {
    Ok(Type {
        alignment: least.map_or(Ok(0), attributes::alignment)?.max(structure.alignment),
        ..structure
    })
}

fn tagged<'a>(mut variant: Type<'a>, tag: Located<'a, Path<'a>>) -> Type<'a> {
    if let Shape::Variant(_, own) = &mut variant.shape {
        *own = Some(Rc::new(tag));
    }
    variant
}
