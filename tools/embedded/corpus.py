"""Reads the training text and lays it out as chat turns. Nothing here reads workloads/."""

import itertools
import random
import re
import subprocess
from pathlib import Path

from tools.transcript import Agent

CHARACTERS_PER_KIND = 16_000_000
PYTHON_DOCS = Path("/usr/share/doc/python3.11/html/_sources")  # Debian's python3.11-doc
AUSTEN_NOVELS = "emma, mansfieldpark, northangerabbey, persuasion, prideprejudice, sensesensibility"

# The model is too small to follow an instruction. These teach it which kind of text is wanted.
TASKS = {
    "code": [
        "Write the next function in Go.",
        "Continue the code, with comments.",
        "Implement the rest of this package. Reply with Go code only.",
        "Add a method and a test for it.",
        "Refactor this function and return an error when the input is invalid.",
    ],
    "prose": [
        "Continue the text.",
        "Write a few more paragraphs in the same style.",
        "Explain this to a reader who is new to the subject.",
        "Tell the story of what happened next.",
        "Summarize the passage in plain words.",
    ],
    "tools": [
        "Continue the session with the next tool call.",
        "Use the tools to find out. Reply with a tool call in JSON.",
        "Call a tool to look into it, then report the result.",
    ],
}
ANSWER_STARTS = {
    "code": re.compile(r"\n\n(?=(?://[^\n]*\n)*func )"),
    "prose": re.compile(r"\n\n"),
    "tools": re.compile(r"\nAssistant: (?=[^\n]*\n<tool_call>)"),
}


def go_files() -> dict[str, str]:
    """Returns the Go standard library's written source, without tables and generated files."""
    goroot = subprocess.run(["go", "env", "GOROOT"], check=True, capture_output=True, text=True)
    root = Path(goroot.stdout.strip(), "src")
    files = {}
    for path in sorted(root.rglob("*.go")):
        name = path.relative_to(root).as_posix()
        if not path.is_file() or re.search(r"^(cmd|runtime|syscall)/|testdata|vendor|_test", name):
            continue
        text = path.read_text(encoding="utf-8")
        if "DO NOT EDIT" in text or text.count("0x") * 200 > len(text) or "\nfunc " not in text:
            continue
        files[name] = re.sub(r"\A// Copyright.*?\n\n", "", text, flags=re.DOTALL)
    return files


def paragraphs(text: str) -> list[str]:
    """Returns the running prose of a text, one paragraph a line, without reST markup."""
    kept = []
    for block in re.split(r"\n\s*\n", text):
        line = " ".join(block.split())
        line = re.sub(r":[\w:]+:`[~!]?([^`<]*?)(?: <[^`]*>)?`", r"\1", line)
        line = re.sub(r"[`*_]", "", line)
        is_sentence = re.fullmatch(r'["A-Z].{40,}[.?!"]', line)
        if is_sentence and sum(c.isalpha() or c == " " for c in line) > 0.92 * len(line):
            kept.append(line)
    return kept


def prose_documents() -> list[str]:
    """Returns Jane Austen's novels, by groups of paragraphs, and Python's manual, by page."""
    script = f"library(janeaustenr); writeLines(c({AUSTEN_NOVELS}))"
    novels = subprocess.run(["Rscript", "-e", script], check=True, capture_output=True).stdout
    austen = paragraphs(novels.decode("utf-8", "ignore"))
    groups = [austen[i : i + 30] for i in range(0, len(austen), 30)]
    groups += [paragraphs(page.read_text("utf-8")) for page in sorted(PYTHON_DOCS.rglob("*.txt"))]
    return ["\n\n".join(group) + "\n\n" for group in groups if len(group) > 3]


def documents(seed: int) -> dict[str, str]:
    """Returns one long text for each kind."""
    chooser = random.Random(seed)
    files = go_files()
    parts = {
        "code": [f"// File: {name}\n\n{text}\n" for name, text in files.items()],
        "prose": prose_documents(),
        "tools": list(itertools.islice(Agent(files, seed).episodes(), 5000)),
    }
    for texts in parts.values():
        chooser.shuffle(texts)
    return {kind: "".join(texts)[:CHARACTERS_PER_KIND] for kind, texts in parts.items()}


def as_chat(kind: str, text: str, seed: int) -> str:
    """Cuts text into ChatML exchanges: a passage and a task, answered by what follows it."""
    chooser = random.Random(seed)
    turns, start = [], 0
    while answer := ANSWER_STARTS[kind].search(text, start + chooser.randint(300, 3000)):
        after = ANSWER_STARTS[kind].search(text, answer.end() + chooser.randint(800, 3000))
        if not after:
            break
        # A prompt is cut at a token count, so the passage may stop in the middle of a line.
        passage = text[start : answer.start() - chooser.randint(0, 60)]
        turns.append(
            f"<|im_start|>user\n{passage}\n\n{chooser.choice(TASKS[kind])}<|im_end|>\n"
            f"<|im_start|>assistant\n{text[answer.end() : after.start()]}<|im_end|>\n"
        )
        start = after.end()
    return "".join(turns)
