"""Writes the code and tools texts of a new workload version from this project's source.

Usage: python -m tools.freeze_workloads workloads/v2

Results are comparable only while their text is the same, so this never overwrites a version.
"""

import itertools
import random
import re
import subprocess
import sys
from pathlib import Path

from tools.transcript import Agent

SEED = 2  # the embedded model's training transcripts use 1, over other files
EPISODES = 220
SOURCE_SUFFIXES = (".go", ".py", ".c")
# Generated code is repetitive, and a server would read the spelling of a control token as one.
LEFT_OUT = re.compile(r"\A// Code generated|<\||</?s>|func TestBuiltInWorkloadsAreFrozen")


def sources() -> dict[str, str]:
    """Returns the written source that git tracks, in an order that mixes the packages."""
    listing = subprocess.run(["git", "ls-files"], check=True, capture_output=True, text=True)
    names = [name for name in listing.stdout.splitlines() if name.endswith(SOURCE_SUFFIXES)]
    random.Random(SEED).shuffle(names)
    # Most prompts use only the start of the text, so the product's Go comes first.
    names.sort(key=lambda name: (not name.endswith(".go"), name.endswith("_test.go")))
    texts = {name: Path(name).read_text(encoding="utf-8") for name in names}
    return {name: text for name, text in texts.items() if not LEFT_OUT.search(text)}


def main(folder: Path) -> None:
    files = sources()
    go_files = {name: text for name, text in files.items() if name.endswith(".go")}
    texts = {
        "code.txt": "".join(f"// File: {name}\n\n{text}\n" for name, text in files.items()),
        "tools.txt": "".join(itertools.islice(Agent(go_files, SEED).episodes(), EPISODES)),
    }
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        with (folder / name).open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
