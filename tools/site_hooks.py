"""Lets the site's pages link to files outside docs/, as they can in the repository.

The README becomes the home page. Each other file that a page links to becomes a page under
source/. A link to a file that does not exist stays broken, so MkDocs reports it.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")
PAGES = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}


def on_files(files, config):
    pages = [*(f"docs/{file.src_uri}" for file in files.documentation_pages()), *PAGES]
    texts = {page: (ROOT / page).read_text("utf-8") for page in pages}
    linked = {_resolved(page, link) for page in pages for link in LINK.findall(texts[page])}
    for page, name in PAGES.items():
        files.append(File.generated(config, name, content=texts[page]))
    for path in sorted(linked - PAGES.keys()):
        if not path.startswith("docs/") and (ROOT / path).is_file():
            code = f"````{Path(path).suffix[1:]}\n{(ROOT / path).read_text('utf-8')}````"
            page = File.generated(config, _on_site(path), content=f"# `{path}`\n\n{code}\n")
            page.inclusion = InclusionLevel.NOT_IN_NAV
            files.append(page)
    return files


def on_page_markdown(markdown, page, **_):
    name = page.file.src_uri
    if name.startswith("source/"):
        return markdown
    origin = next((path for path, each in PAGES.items() if each == name), f"docs/{name}")
    return LINK.sub(lambda link: _on_site(_resolved(origin, link[0])), markdown)


def _resolved(page, link):
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), link))


def _on_site(path):
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return PAGES.get(path, f"source/{path}.md")
