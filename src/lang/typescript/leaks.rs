//! Finds where JavaScript defines things by assigning to them, which it may do in any function's body.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use super::reader::MAX_DEPTH;
use crate::lang::facts::Name;

/// The offsets of code that adds to a class or to the exports. Properties that other objects are given go to `assigned`.
/// `None` if the program nests too deeply.
pub fn find(program: &Program, assigned: &mut Vec<Name>) -> Option<Vec<u32>> {
    let mut finder = Finder { leaks: Vec::new(), assigned, classes: 0, depth: 0, is_too_deep: false };
    finder.visit_program(program);
    finder.leaks.sort_unstable();
    (!finder.is_too_deep).then_some(finder.leaks)
}

/// Whether this is `exports` or `module.exports`.
pub fn is_exports(value: &Expression) -> bool {
    value.is_specific_id("exports") || value.is_specific_member_access("module", "exports")
}

/// Whether the assignment can give a property its first value, as `+=` cannot.
pub fn defines(assignment: &AssignmentExpression) -> bool {
    assignment.operator.is_assign() || assignment.operator.is_logical()
}

/// Whether the call gives `this` members without naming them in an assignment.
pub fn extends_this(call: &CallExpression) -> bool {
    let is_callee = |name: &&str| call.callee.is_specific_member_access("Object", name);
    matches!(call.arguments.first(), Some(Argument::ThisExpression(_)))
        && ["assign", "defineProperty", "defineProperties"].iter().any(is_callee)
}

struct Finder<'o> {
    leaks: Vec<u32>,
    assigned: &'o mut Vec<Name>,
    /// How many classes are around.
    classes: usize,
    depth: usize,
    is_too_deep: bool,
}

impl Finder<'_> {
    fn deeper(&mut self, walk: impl FnOnce(&mut Self)) {
        self.is_too_deep |= self.depth > MAX_DEPTH;
        if !self.is_too_deep {
            self.depth += 1;
            walk(self);
            self.depth -= 1;
        }
    }
}

impl<'a> Visit<'a> for Finder<'_> {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        self.deeper(|this| walk::walk_statement(this, it));
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        match it {
            Expression::Identifier(name) if name.name == "exports" => self.leaks.push(name.span.start),
            Expression::CallExpression(call) if extends_this(call) => self.leaks.push(call.span.start),
            _ => {}
        }
        self.deeper(|this| walk::walk_expression(this, it));
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        if it.property.name == "exports" {
            self.leaks.push(it.span.start);
        }
        self.visit_expression(&it.object);
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        self.classes += 1;
        walk::walk_class(self, it);
        self.classes -= 1;
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        match it.left.as_member_expression().filter(|_| defines(it)) {
            Some(member) if self.classes > 0 && matches!(member.object(), Expression::ThisExpression(_)) => {
                self.leaks.push(it.span.start);
            }
            Some(member) if is_exports(member.object()) || member.is_specific_member_access("module", "exports") => {}
            Some(member) => self.assigned.extend(member.static_property_name().map(Name::from)),
            None if it.left.get_identifier_name() == Some("exports") => self.leaks.push(it.span.start),
            None => {}
        }
        walk::walk_assignment_expression(self, it);
    }

    fn visit_assignment_target_maybe_default(&mut self, it: &AssignmentTargetMaybeDefault<'a>) {
        let target = match it {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => it.binding.as_member_expression(),
            _ => it.as_member_expression(),
        };
        self.assigned.extend(target.and_then(MemberExpression::static_property_name).map(Name::from));
        walk::walk_assignment_target_maybe_default(self, it);
    }
}
