"""The HTML reports in headless Chromium, which is looked for on PATH, or named by $CHROMIUM."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
TOOL = ROOT / "target/release/clonegate"
HEADER = (ROOT / "fixtures/c/header.c").read_text()
QUEUE = (ROOT / "fixtures/c/queue.c").read_text()
INVOICE = (ROOT / "fixtures/java/Invoice.java").read_text()
DRIFTED = HEADER.replace("sum", "digest").replace("> MAX", ">= MAX").replace("            stream_rewind(in);\n", "")
MARKUP = "</script><img src=x onerror=document.title=1>&amp;"


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "Install Chromium, or name it in $CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a command's page offline. Any error, or any request for another file, fails the test."""
    page = browser.new_context(offline=True, viewport={"width": 1280, "height": 800}).new_page()
    report, trouble = tmp_path / "report.html", []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith(report.as_uri()) or trouble.append(request.url))

    def open_page(*words):
        environment = {"PATH": os.environ["PATH"]}
        subprocess.run([TOOL, *words, f"--report=html={report}"], cwd=tmp_path / "tree", env=environment)
        page.goto(report.as_uri())
        return page

    yield open_page
    page.context.close()
    assert trouble == []


@pytest.fixture
def write(tmp_path):
    def write_files(files):
        for name, text in files.items():
            (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "tree" / name).write_text(text, "utf-8")

    return write_files


@pytest.fixture
def mixed(write, show):
    write({"io/a.c": HEADER, "io/b.c": HEADER, "net/c.c": DRIFTED, "net/alone.java": INVOICE.replace("if", "while")})
    write({"jobs/one.c": QUEUE, "jobs/two.c": QUEUE, "test/A.java": INVOICE, "test/B.java": INVOICE})
    return show("scan", "--min-similarity", "0.97")


def listed(page):
    return page.locator("#list .function")


def test_the_drifted_copy_stands_beside_the_reference_with_its_differences_marked(mixed):
    expect(listed(mixed)).to_have_text(["read_header", "drain"])
    expect(mixed.locator("th .path")).to_have_text(["io/a.c:3-25", "net/c.c:3-24"])
    expect(mixed.locator("td:nth-child(2) mark.edited")).to_have_text(["stream_rewind(in);", ">"])
    expect(mixed.locator("td:nth-child(4) mark.edited")).to_have_text([">="])
    expect(mixed.locator("td:nth-child(4) mark.renamed")).to_have_text(["digest"] * 4)
    rows = mixed.locator("tbody tr").evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.textContent))")
    assert [row[1] for row in rows] == HEADER.splitlines()[2:]
    assert [row[3] for row in rows if row[2]] == DRIFTED.splitlines()[2:]
    assert [(row[0], row[2]) for row in rows[8:11]] == [("11", "11"), ("12", ""), ("13", "12")]

    mixed.locator(".copies button", has_text="io/b.c").click()
    expect(mixed.locator("td mark")).to_have_count(0)


def test_filters_narrow_the_list(mixed):
    mixed.get_by_label("Likeness").select_option("Exact")
    expect(listed(mixed)).to_have_text(["drain"])
    mixed.get_by_label("Tests, generated").select_option("Show")
    expect(listed(mixed)).to_have_text(["totalCents", "drain"])
    mixed.get_by_role("searchbox").fill("JOBS/ dra")
    expect(listed(mixed)).to_have_text(["drain"])
    expect(mixed.locator("th .path")).to_have_text(["jobs/one.c:3-20", "jobs/two.c:3-20"])
    mixed.get_by_label("Kind").select_option("Blocks")
    expect(mixed.locator("#detail")).to_have_text("No family matches these filters.")


def test_the_map_shows_shares_and_leads_into_a_folder(mixed):
    tile = mixed.get_by_role("button", name="net/: 21 of 41 lines are in copies (51%)")
    tile.locator(".name").click()
    expect(listed(mixed)).to_have_text(["read_header"])
    expect(mixed.locator("#map .name")).to_have_text(["c.c", "alone.java"])
    mixed.get_by_role("button", name="net/alone.java").click()
    expect(listed(mixed)).to_have_count(0)
    mixed.get_by_role("button", name="All files").click()
    expect(listed(mixed)).to_have_count(2)


def test_the_keyboard_and_a_link_reach_a_family_of_a_later_chunk(write, show):
    for n in range(150):
        # Its number, in operators, gives each function a shape of its own.
        value = f"{n:08b}".replace("0", " + job").replace("1", " * job")
        body = f"    if (job)\n        step{n}(1{value});\n    while (job--)\n        wait(1{value});\n"
        write({f"{n:03}.c": 2 * f"void run{n}(int job)\n{{\n{body}}}\n"})
    page = show("scan", "--min-similarity", "1")
    expect(page.locator("#count")).to_contain_text("150 families")
    listed(page).nth(99).click()
    expect(listed(page)).to_have_count(150)
    page.keyboard.press("ArrowDown")
    expect(page.locator("th .function")).to_have_text(["run100", "run100"])
    page.reload()
    expect(page.locator("tbody")).to_contain_text("step100(1")


def test_source_text_and_paths_stay_text(write, show):
    code = HEADER.replace("the header is damaged", MARKUP + " é中\u202e")
    write({"<b>{data}.c": code, "a&lt;.c": code.replace("é", "e"), "<i>.c": "\0"})
    page = show("scan")
    expect(page.locator("td:nth-child(2) mark")).to_have_text([f'"{MARKUP} é中\\u{{202e}}"'])
    expect(page.locator("th .path")).to_have_text(["<b>{data}.c:3-25", "a&lt;.c:3-25"])
    expect(page.locator("#skipped li")).to_contain_text("<i>.c: ")
    expect(page.locator("img, main b, #skipped i")).to_have_count(0)
    expect(page).to_have_title("Clones in tree")


def test_a_tree_without_clones_says_so(write, show):
    write({"a.c": HEADER})
    expect(show("scan").locator("#detail")).to_have_text("There are no families.")


def test_a_check_shows_the_fix_the_copy_and_the_patch(write, show, tmp_path):
    original = HEADER.replace("the archive is too long", MARKUP)
    write({"a.c": original, "b.c": original.replace("in,", "from,").replace("in)", "from)").replace("in->", "from->")})
    git = ["git", "-C", tmp_path / "tree", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in ["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Start"]:
        subprocess.run([*git, *words], check=True)
    write({"a.c": original.replace("> MAX", ">= MAX")})
    page = show("check")
    expect(page.locator("#list .badge")).to_contain_text(["missed-fix"])
    expect(page.locator("th .badge")).to_have_text(["the fix", "lacks it"])
    expect(page.locator("td:nth-child(4) mark.edited")).to_have_text(["if (header->length > MAX_LENGTH)"])
    expect(page.locator("td:nth-child(4) mark.renamed")).to_have_text(["from"])
    expect(page.locator("pre .added")).to_have_text(["+    if (header->length >= MAX_LENGTH)"])
    expect(page.locator("pre")).to_contain_text(MARKUP)
