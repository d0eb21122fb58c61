//! The commands that can be typed. Each has its own flags in its own file.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Parser, Subcommand};
use incognify::Rule;

const AFTER_HELP: &str = "\
Examples:
  incognify check extension.xpi               Look for breaches, with no browser
  incognify fix extension.xpi -o fixed.xpi    Repair them, and verify that in a browser

A breach is data from a private window that reaches the disk, or outlasts that window in memory.

Exit codes:
  0  No breach; after a repair, none is known to be left
  1  A breach; after a repair, one is left or verification failed
  2  Failure, and nothing is written; or no finding, but some code was not analysed";

/// Finds where a browser extension keeps data from private windows, repairs it, and proves the
/// repair in a real browser.
#[derive(Debug, Parser)]
#[command(version, after_help = AFTER_HELP)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub(super) command: Command,
    /// Log the scripts that are analysed and the work done; twice, the costliest functions too
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub(super) verbose: u8,
}

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Analyse packages, with no browser and without running their code
    Check(super::check::Check),
    /// Run a package in a browser, and confirm what it keeps of private windows
    Trace(super::trace::Trace),
    /// Repair a package, and verify the repair in a browser
    Fix(super::fix::Fix),
    /// Test a patch of your own in a browser: the breaches are gone, and the rest still works
    Verify(super::trace::Verify),
    /// Find what a package sends, to whom, when and in which form
    Network(super::network::Network),
    /// Make a report of a breach or crash that does not give away the input which led to it
    Anonymize(super::anonymize::Anonymize),
    /// Run a job over many packages, each under limits, and sum the results up
    Batch(super::batch::Batch),
    /// Serve the upload portal: a page for people, and a JSON API
    Serve(super::serve::Serve),
    /// Say why a line is a finding of `check`, or why it is none
    Why(super::why::Why),
    /// Show a rule's documentation
    Explain {
        /// The name that a finding has in brackets, as in `warning[stored]`
        #[arg(value_parser = rule_parser())]
        rule: Rule,
    },
    /// Print the JSON Schema of an output format, or the portal's OpenAPI description
    Schema(super::schema::Schema),
    /// Show what is installed, what each missing piece costs, and how to get it
    Doctor(super::doctor::Doctor),
    /// Print a script that has a shell complete commands and flags
    Completions(super::manual::Completions),
    /// Print a man page, or write them all into a folder
    Man(super::manual::Man),
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    let names = PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.name()));
    names.try_map(|name| {
        Rule::ALL.iter().copied().find(|rule| rule.name() == name).ok_or("no such rule")
    })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_definitions_agree_and_every_argument_is_explained() {
        Arguments::command().debug_assert();
        for command in Arguments::command().get_subcommands() {
            for argument in command.get_arguments() {
                assert!(argument.get_help().is_some(), "{command} {}", argument.get_id());
            }
        }
    }
}
