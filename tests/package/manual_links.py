"""Checks that each link in the manual leads to a file and a heading, in the source and once installed.

Usage: manual_links.py SOURCE_FOLDER BUILD_FOLDER
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.S | re.M)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [link for link in links if "://" not in link]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def check(pages):
    links = [(page, link) for page in pages for link in links_of(page)]
    assert len(links) > 100, "the manual was not found"
    return [f"{page}: {link}" for page, link in links if not resolves(page, link)]


def main():
    source = Path(sys.argv[1])
    broken = check([*source.glob("*.md"), *source.glob("docs/**/*.md"), *source.glob("tests/*/*.md")])
    with tempfile.TemporaryDirectory() as prefix:
        subprocess.run(["cmake", "--install", sys.argv[2], "--prefix", prefix, "--component", "commands"],
                       check=True, stdout=subprocess.DEVNULL)
        broken += check(Path(prefix).glob("**/*.md"))
    sys.exit("\n".join(broken) or None)


if __name__ == "__main__":
    main()
