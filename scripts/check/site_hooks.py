"""MkDocs hooks that make a site of pages which are written to be read in the repository.

The README, the changelog and the licence lie outside docs/, so they are read in as pages, and each
link is moved to where its target lies on the site. The index of functions is made from the entries.
"""

import logging
import posixpath
import re
from collections import defaultdict
from itertools import groupby
from pathlib import Path

from entries import Entry, read_entries
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from pymdownx.slugs import slugify

ROOT = Path(__file__).parents[2]
OUTSIDE_PAGES = {"index.md": "README.md", "changelog.md": "CHANGELOG.md", "licence.md": "LICENSE"}
# Code comes first, so that a lambda's `[](...)` is not taken for a link.
CODE_OR_LINK = re.compile(
    r"^```.*?^```|`[^`]*`|\[(?P<label>(?:`[^`]*`|[^][`])*)\]\((?P<target>[^)\s]+)\)",
    re.MULTILINE | re.DOTALL,
)
FOREIGN_RESOURCE = re.compile(r"""<(?:\w+[^>]* src|link[^>]* href)=["']((?:\w+:)?//[^"']*)""")

# In a strict build, a warning from a logger under "mkdocs" is an error.
log = logging.getLogger("mkdocs.hooks.site")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {
        page: (ROOT / path).read_text(encoding="utf-8") for page, path in OUTSIDE_PAGES.items()
    }
    pages["licence.md"] = f"# Licence\n\n```text\n{pages['licence.md']}```\n"
    pages["reference/function-index.md"] = function_index(ROOT / "docs/reference")
    for page, text in pages.items():
        files.append(File.generated(config, page, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def convert(match: re.Match[str]) -> str:
        if match["target"]:
            return site_link(match["label"], match["target"], page.file.src_uri)
        # In a table, GitHub needs a backslash before a | in code, and MkDocs would show it.
        return match[0] if match[0].startswith("```") else match[0].replace("\\|", "|")

    return CODE_OR_LINK.sub(convert, markdown)


def on_post_page(output: str, page: Page, **_: object) -> None:
    for address in FOREIGN_RESOURCE.findall(output):
        log.warning("%s loads %s, which is on another host", page.file.src_uri, address)


def site_link(label: str, target: str, page: str) -> str:
    """The site has no source files, so a link to one becomes its label and its path."""
    if re.match(r"#|/|\w+:", target):
        return f"[{label}]({target})"
    path, mark, anchor = target.partition("#")
    source = OUTSIDE_PAGES.get(page, f"docs/{page}")
    path = posixpath.normpath(posixpath.join(posixpath.dirname(source), path))
    on_site = {outside: name for name, outside in OUTSIDE_PAGES.items()}.get(path)
    if on_site or path.startswith("docs/"):
        folder = posixpath.dirname(page) or "."
        relative = posixpath.relpath(on_site or path.removeprefix("docs/"), folder)
        return f"[{label}]({relative}{mark}{anchor})"
    if not (ROOT / path).exists():
        log.warning("%s links to %s, which does not exist", source, path)
    return label if label == f"`{path}`" else f"{label} (in `{path}`)"


def function_index(folder: Path) -> str:
    """A page with a link to every entry, under each of its names."""
    links = defaultdict(list)
    for entry in read_entries(folder):
        title = (folder / entry.page).read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        anchor = slugify(case="lower")(entry.heading, "-")
        for name in entry.names():
            links[name, namespace_of(name, entry)].append(f"[{title}]({entry.page}#{anchor})")

    lines = ["# Index of functions", "", "Every function, method and type that has an entry."]
    names = sorted(links, key=lambda key: (key[0].lower(), key))
    for letter, group in groupby(names, key=lambda key: key[0][0].upper()):
        lines += ["", f"## {letter}", "", "| Name | Entries |", "|---|---|"]
        lines += [f"| `{space}{name}` | {'; '.join(links[name, space])} |" for name, space in group]
    return "\n".join(lines)


def namespace_of(name: str, entry: Entry) -> str:
    """Such as "linalg::", as the entry's examples spell the name."""
    spelling = re.search(rf"\bnd::([a-z]+::){name}\b", entry.checked_code())
    return spelling[1] if spelling else ""
