"""Generates the transcript of a coding agent at work on a tree of Go files.

The requests are drawn from a seed. File contents, listings and search hits are read from the
tree; test timings and commit ids are made up.
"""

import json
import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

FUNCTION = re.compile(r"^func (?:\([^)]*\) )?([A-Za-z]\w+)")

REQUESTS = [
    "What does {name} do? I think it is in {package}.",
    "The tests in {package} have been slow since we changed {name}. Can you take a look?",
    "Please review {name} in {path} and tell me whether it handles every error.",
    "I need to know who calls {name} before I change it.",
    "Add a note above {name} saying that it needs a test.",
    "Is {name} safe to call from several goroutines?",
    "Something in {package} broke last night. Start with {name}.",
    "Explain how {path} fits into the rest of the code.",
]
REMARKS = {
    "list_files": ["Let me see what is in {package}.", "First I will list the package."],
    "search": ["I will search for {name}.", "Let me find where {name} is used."],
    "read_file": ["Now I will read the code.", "Let me open {path}.", "I need to see {name}."],
    "edit_file": ["I will make that change now.", "This needs a small edit."],
    "run_tests": ["Now I will run the tests.", "Let me check that {package} still passes."],
    "git_log": ["The history may explain this.", "Let me see what changed recently."],
}
ANSWERS = [
    "{name} is defined at line {line} of {path}. I found nothing wrong with it.",
    "I have read {name} and its callers. The place to start is line {line} of {path}.",
    "Done. The relevant code is {name}, in package {package}. Tell me if you want more detail.",
]


@dataclass(frozen=True)
class Function:
    """A function's name and where it is declared; line counts from 1."""

    name: str
    path: str
    line: int

    @property
    def package(self) -> str:
        return str(PurePosixPath(self.path).parent)

    def fill(self, template: str) -> str:
        return template.format(name=self.name, path=self.path, line=self.line, package=self.package)


class Agent:
    """Plays episodes over files, which maps a relative path to its text."""

    def __init__(self, files: Mapping[str, str], seed: int) -> None:
        self.random = random.Random(seed)
        self.lines = {path: text.splitlines() for path, text in sorted(files.items())}
        self.packages: dict[str, list[str]] = {}
        self.functions: list[Function] = []
        for path, lines in self.lines.items():
            self.packages.setdefault(str(PurePosixPath(path).parent), []).append(path)
            for number, line in enumerate(lines, 1):
                if match := FUNCTION.match(line):
                    self.functions.append(Function(match[1], path, number))

    def episodes(self) -> Iterator[str]:
        """Yields one episode for each function, so that none repeats."""
        for function in self.random.sample(self.functions, len(self.functions)):
            turns = ["User: " + function.fill(self.random.choice(REQUESTS))]
            for tool in self.random.sample(list(REMARKS), self.random.randint(2, 4)):
                arguments, result = self.run(tool, function)
                call = json.dumps({"name": tool, "arguments": arguments})
                remark = function.fill(self.random.choice(REMARKS[tool]))
                turns.append(f"Assistant: {remark}\n<tool_call>\n{call}\n</tool_call>")
                turns.append(f"<tool_response>\n{json.dumps(result)}\n</tool_response>")
            turns.append("Assistant: " + function.fill(self.random.choice(ANSWERS)))
            yield "\n".join(turns) + "\n\n"

    def run(self, tool: str, function: Function) -> tuple[object, object]:
        """Returns the arguments and the result of one call."""
        path, package, line = function.path, function.package, function.line
        lines, siblings = self.lines[path], self.packages[package]
        match tool:
            case "list_files":
                files = [{"path": p, "lines": len(self.lines[p])} for p in siblings[:6]]
                return {"directory": package}, {"files": files, "total": len(siblings)}
            case "search":
                hits = [
                    {"path": p, "line": number, "text": text.strip()[:100]}
                    for p in siblings
                    for number, text in enumerate(self.lines[p], 1)
                    if function.name in text
                ]
                query = {"pattern": function.name, "directory": package}
                return query, {"matches": hits[:4], "total": len(hits)}
            case "read_file":
                end = min(len(lines), line + self.random.randint(4, 14))
                span = {"path": path, "start_line": line, "end_line": end}
                return span, {"content": "\n".join(lines[line - 1 : end])}
            case "edit_file":
                old = lines[line - 1]
                new = f"// TODO: add a test for {function.name}.\n{old}"
                return {"path": path, "old": old, "new": new}, {"ok": True, "lines_changed": 1}
            case "run_tests":
                seconds = round(self.random.lognormvariate(0, 1), 2)
                outcome = {"passed": self.random.randint(3, 90), "failed": 0, "seconds": seconds}
                return {"package": "./" + package, "race": self.random.random() < 0.3}, outcome
            case _:
                commit = {
                    "id": f"{self.random.getrandbits(28):07x}",
                    "subject": f"{package}: {self.random.choice(['fix', 'simplify', 'document'])} "
                    + function.name,
                }
                return {"path": path, "limit": 1}, {"commits": [commit]}
