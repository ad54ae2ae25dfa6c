"""What the manual's pages hold, as a Markdown reader sees it."""

import re
import shlex
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page, language):
    return [token.content for token in _tokens(page) if token.type == "fence" and token.info == language]


def named_files(page):
    """The examples whose first line gives them a file's name."""
    named = (re.match(r"# (\S+\.\w+)\n", block) for block in blocks(page, "yaml") + blocks(page, "python"))
    return {match[1]: match.string for match in named if match}


def commands(page):
    """The words of each command in a shell block. An indented line goes on from the one before."""
    lines = re.sub(r" #.*", "", "".join(blocks(page, "sh"))).replace("\n ", " ").replace(";", "\n").splitlines()
    return [shlex.split(line) for line in lines if line.strip()]


def quoted(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    return [token.attrs[key] for token in _inline(page) for key in ("href", "src") if key in token.attrs]


def anchors(page):
    """As GitHub makes them."""
    tokens = _tokens(page)
    titles = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
