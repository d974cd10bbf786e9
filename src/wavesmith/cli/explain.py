"""Say what goes wrong when a rule is broken, how far apart is safe, and where the rule comes from."""

from argparse import ArgumentParser, Namespace

from wavesmith.cli.console import SUCCESS
from wavesmith.errors import Error
from wavesmith.rules import RULES, Rule
from wavesmith.rules.selection import names


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "rule", nargs="?", metavar="RULE", help="its name, in which the family is optional; default: list all"
    )


def run(arguments: Namespace) -> int:
    if arguments.rule is None:
        width = max(map(len, RULES))
        for name, rule in sorted(RULES.items()):
            print(f"{name:{width}}  {rule.severity:7}  {rule.summary}")
    else:
        rule = _rule_named(arguments.rule)
        print(f"{rule.severity}[{rule.name}]: {rule.summary}\n\n{rule.page}")
    return SUCCESS


def _rule_named(name: str) -> Rule:
    matches = [rule for rule in RULES.values() if names(name, rule)]
    if len(matches) == 1:
        return matches[0]
    from difflib import get_close_matches

    close = [full for full in RULES if name in full] or get_close_matches(name, RULES, n=1)
    hint = f"did you mean {' or '.join(close)}?" if 0 < len(close) <= 3 else "`wavesmith explain` lists the rules"
    raise Error(f"unknown rule {name!r}; {hint}")
