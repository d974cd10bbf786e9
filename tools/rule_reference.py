"""Writes docs/rules.md from the rules themselves: python -m tools.rule_reference"""

from pathlib import Path

from wavesmith.rules import RULES

PATH = Path(__file__).parents[1] / "docs" / "rules.md"


def reference() -> str:
    rules = [RULES[name] for name in sorted(RULES)]
    index = "".join(
        f"| [{rule.name}](#{rule.name.replace('/', '')}) | {rule.severity} | {rule.summary} |\n" for rule in rules
    )
    pages = "".join(f"\n## {rule.name}\n\n**{rule.severity}:** {rule.summary}.\n\n{rule.page}\n" for rule in rules)
    return (
        "# Rules\n\n`python -m tools.rule_reference` writes this page. `wavesmith explain RULE` prints one entry.\n\n"
        f"| Rule | Severity | Fault |\n|---|---|---|\n{index}{pages}"
    )


if __name__ == "__main__":
    PATH.write_text(reference(), encoding="utf-8")
