"""The text of --help."""

import textwrap

from vidalign.cli.verbs import VERBS, Flag


def overview() -> str:
    lines = [f"  {name:<9} {verb.summary}" for name, verb in VERBS.items()]
    usage = "Usage: vidalign VERB [--flag=value ...] [--flagfile=FILE]"
    return "\n".join([usage, "", *lines, "", "vidalign VERB --help lists a verb's flags."])


def of_verb(name: str) -> str:
    verb = VERBS[name]
    required = "".join(f" --{flag}=..." for flag in verb.required.split())
    width = max(map(len, verb.flags())) + 6
    parts = [f"Usage: vidalign {name}{required} [flags]", verb.summary]
    for title, flags in verb.sections().items():
        lines = [_line(f"  --{flag_name}".ljust(width), flag) for flag_name, flag in flags.items()]
        parts.append("\n".join([f"{title}:", *lines]))
    return "\n\n".join(parts)


def _line(name: str, flag: Flag) -> str:
    return textwrap.fill(
        flag.help,
        100,
        initial_indent=name,
        subsequent_indent=" " * len(name),
        break_on_hyphens=False,
    )
