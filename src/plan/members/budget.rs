//! The context budget, and the shards that `split` makes.

use std::cmp::Reverse;

use bstr::BString;
use itertools::Itertools;

use super::{Entry, MAX_MEMBERS};
use crate::error::Result;
use crate::plan::check::Checker;
use crate::plan::model::{Member, Performer, Plan};
use crate::plan::project::{Project, tokens_in};
use crate::plan::split::Clusters;
use crate::plan::values::{At, OrAuto};

/// The headings and standing rules of a brief.
const FRAME_TOKENS: u64 = 150;
/// A larger codemod is split by size alone: parsing its files for imports would take longer than running it.
const MAX_CODEMOD_BYTES_TO_PARSE: u64 = 512 << 10;

/// The parts of a member's brief and the tokens of each.
fn brief_parts(plan: &Plan, member: &Member, project: &dyn Project) -> Result<Vec<(String, u64)>> {
    let exists = |file: &&BString| project.files().binary_search(file).is_ok();
    let files = member.context.iter().filter(exists).cloned().collect_vec();
    let sizes = project.sizes(&files)?;
    let texts = [("the goal", &plan.goal), ("the instruction", &member.instruction)];
    let texts = texts.into_iter().filter_map(|(what, text)| Some((what.to_owned(), text.as_ref()?.len() as u64)));
    let parts = files.iter().map(BString::to_string).zip(sizes).chain(texts);
    Ok(parts.map(|(what, bytes)| (what, tokens_in(bytes))).collect())
}

/// About how many tokens a member's first brief takes, with its context.
pub fn brief_tokens(plan: &Plan, member: &Member, project: &dyn Project) -> Result<u64> {
    Ok(total(&brief_parts(plan, member, project)?))
}

fn total(parts: &[(String, u64)]) -> u64 {
    FRAME_TOKENS + parts.iter().map(|(_, tokens)| tokens).sum::<u64>()
}

impl Checker<'_> {
    /// Refuses a brief that is over the budget, and returns the member or its shards.
    pub(super) fn fit_and_split(&mut self, entry: &Entry, member: Member, plan: &Plan) -> Result<Vec<Member>> {
        let (parts, budget) = (brief_parts(plan, &member, self.project)?, plan.context_budget());
        let (name, brief) = (&member.name, total(&parts));
        if brief > budget {
            let largest = parts.iter().sorted_by_key(|(_, tokens)| Reverse(*tokens)).take(3);
            let largest = largest.map(|(what, tokens)| format!("; {what} takes {tokens}")).join("");
            let message =
                format!("the brief of `{name}` takes about {brief} tokens, over the budget of {budget}{largest}");
            let line = entry.value.context.as_ref().map_or(entry.line, |list| list.line);
            let hint = "shorten the context, or raise `fanout.context_window` or `fanout.context_budget_ratio`";
            return Err(self.source.error(line, message).hint(hint));
        }
        let reads_its_scope = matches!(member.performer, Performer::Agent(_)) && !member.scope.is_everything();
        if entry.value.split.is_none() && !reads_its_scope {
            return Ok(vec![member]);
        }

        let files = member.scope.select(self.project.files());
        let sizes = self.project.sizes(&files)?;
        let groups = match &entry.value.split {
            Some(split) => self.groups(split, &member, &files, &sizes, budget)?,
            None => vec![(0..files.len()).collect()],
        };
        let heaviest = heaviest(&groups, &sizes);
        if matches!(member.performer, Performer::Agent(_)) && heaviest > budget {
            let fitting = fitting_groups(&Clusters::new(&files, &sizes, &[]), &sizes, budget).len();
            let advice = if fitting > groups.len() {
                format!("`split: {fitting}` or `split: auto` would share them out")
            } else {
                "one file alone is that large".to_owned()
            };
            let who = if groups.len() > 1 { "a shard of " } else { "" };
            let message =
                format!("the files of {who}`{name}` take about {heaviest} tokens, over the budget of {budget}");
            self.warn(entry, format!("{message}; {advice}"));
        }
        if entry.value.split.is_none() {
            return Ok(vec![member]);
        }
        let groups = groups.iter().map(|group| group.iter().map(|file| files[*file].clone()).collect()).collect();
        let shard = |(scope, number)| Member {
            name: format!("{name}-{number}"),
            shard_of: Some(name.clone()),
            scope,
            ..member.clone()
        };
        Ok(member.scope.shards(groups).into_iter().zip(1..).map(shard).collect())
    }

    fn groups(
        &mut self,
        split: &At<OrAuto>,
        member: &Member,
        files: &[BString],
        sizes: &[u64],
        budget: u64,
    ) -> Result<Vec<Vec<usize>>> {
        let is_large_codemod =
            matches!(member.performer, Performer::Run(_)) && sizes.iter().sum::<u64>() > MAX_CODEMOD_BYTES_TO_PARSE;
        let imports = if is_large_codemod { Vec::new() } else { self.project.imports(files)? };
        let clusters = Clusters::new(files, sizes, &imports);
        let Some(asked) = split.value.0.map(|count| count as usize) else {
            return Ok(fitting_groups(&clusters, sizes, budget));
        };
        self.limit_members(split, asked)?;
        // With no files yet, its dependencies are to write them.
        let count = if files.is_empty() { asked } else { asked.min(files.len()) };
        if count < asked {
            self.warn(split, format!("`{}` has files for only {count} of its {asked} shards", member.name));
        }
        Ok(clusters.split(count))
    }
}

fn heaviest(groups: &[Vec<usize>], sizes: &[u64]) -> u64 {
    groups.iter().map(|group| tokens_in(group.iter().map(|file| sizes[*file]).sum())).max().unwrap_or(0)
}

/// About the fewest shards that each fit the budget. A file that is over it alone gets a shard to itself.
fn fitting_groups(clusters: &Clusters, sizes: &[u64], budget: u64) -> Vec<Vec<usize>> {
    let needed: u64 = sizes.iter().map(|size| tokens_in(*size).min(budget)).sum();
    let most = sizes.len().clamp(1, MAX_MEMBERS + 1);
    let mut count = (needed.div_ceil(budget.max(1)) as usize).clamp(1, most);
    loop {
        let groups = clusters.split(count);
        let fits = |group: &Vec<usize>| group.len() < 2 || heaviest(std::slice::from_ref(group), sizes) <= budget;
        if count == most || groups.iter().all(fits) {
            return groups;
        }
        count = (count + 1 + count / 20).min(most);
    }
}
