"""The page's main flows in headless Chromium. Set FENLEI_SCREENSHOTS to a folder to keep pictures of them."""

import contextlib
import os
from pathlib import Path

import pytest

from tests.serving import NEWS, in_thread, news_model, require

MARKUP = '<img src=x onerror="document.title=1"><b>粗</b>'
_QUIET = "gpu", "quic", "background-networking", "component-update", "sync"


@pytest.fixture(scope="module")
def browser():
    chromium = require("playwright", program="chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[f"--disable-{name}" for name in _QUIET])


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@contextlib.contextmanager
def opened(browser, model, locale="en-US", **access):
    """The page, which must throw nothing, and ask nothing of others or with the token in its address."""
    with in_thread(model, **access) as client, browser.new_context(locale=locale) as context:
        page, faults, urls = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(str(client.base_url))
        yield page
        assert (faults, page.title(), page.locator("img, b").count()) == ([], "fenlei", 0)
        assert all(url.removeprefix("blob:").startswith(str(client.base_url)) and "secret" not in url for url in urls)


def shoot(page, name):
    if folder := os.environ.get("FENLEI_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def press(page, key):
    page.wait_for_selector("body:not(.busy)", state="attached")
    page.keyboard.press(key)


def test_a_text_is_explained_and_corrected_with_one_click(browser, expect, model):
    with opened(browser, model, "zh-CN") as page:
        page.get_by_placeholder("粘贴或输入一段文本").fill(f"😀今天股市大涨，球员很高兴 {MARKUP}")
        expect(page.locator("#verdict")).to_have_text("财经")
        expect(page.locator("#evidence")).to_contain_text(MARKUP)
        assert "股" in "".join(page.locator("mark:not(.against)").all_inner_texts())
        shoot(page, "trying")
        page.locator("#chances button", has_text="体育").click()
        expect(page.locator("#verdict")).to_have_text("体育")
        page.get_by_role("button", name="English").click()
        expect(page.locator("#summary")).to_have_text("news · 11 documents · 2 labels")


def test_in_a_multi_label_model_a_click_adds_a_label(browser, expect, tmp_path):
    with news_model(tmp_path / "m", multi_label=True) as model, opened(browser, model) as page:
        page.locator("#text").fill("央行宣布股市大涨")
        expect(page.locator("#verdict")).to_have_text("财经")
        page.locator("#chances button", has_text="体育").click()
        expect(page.locator("#chances [aria-pressed=true]")).to_have_count(2)
        assert model.copies("央行宣布股市大涨")[0].labels == ("体育", "财经")


def test_a_file_is_sorted_and_its_unsure_texts_are_labelled_by_keyboard(browser, expect, model, tmp_path):
    (tmp_path / "稿件.csv").write_text("正文\n股市球队\n银行比赛\n", "utf-8")
    with opened(browser, model) as page:
        page.get_by_role("button", name="Sort a file").click()
        page.locator("#file").set_input_files(tmp_path / "稿件.csv")
        page.locator("#format").select_option("csv")
        page.locator("#sort").click()
        with page.expect_download(timeout=60_000) as download:
            page.get_by_role("link", name="Download 稿件.sorted.csv").click(timeout=60_000)
        assert download.value.path().read_text("utf-8-sig").count("\n") == 3
        shoot(page, "sorting")
        page.locator("#pick").click()
        expect(page.locator("#progress")).to_have_text("1 of 2")
        text, second = page.locator("#queued-text").inner_text(), page.locator("#choices button").nth(1).inner_text()
        press(page, "2")
        expect(page.locator("#progress")).to_have_text("2 of 2")
        press(page, "/")
        page.keyboard.type("new\n")
        expect(page.locator("#progress")).to_have_text("All done.")
        assert (model.copies(text)[0].labels, model.label_counts["new"]) == ((second[1:],), 1)


def test_a_doubtful_label_is_mended_by_keyboard(browser, expect, model):
    for label, texts in NEWS.items():
        model.add_many([f"{one}，{other}" for one in texts for other in texts], [label] * 25)
    model.add("央行宣布银行股票股市大涨", "体育", id="..")
    with opened(browser, model, "zh-CN") as page:
        page.get_by_role("button", name="审核", exact=True).click()
        page.locator("#audit").click()
        expect(page.locator("#why")).to_have_text("现标注为“体育”，但更像“财经”")
        shoot(page, "queue")
        press(page, "1")
        expect(page.locator("#notice")).to_have_text("已学习：财经")
        assert model.get("..").labels == ("财经",)


def test_with_a_token_documents_are_browsed_relabelled_removed_and_withdrawn(browser, expect, model):
    model.add_many([MARKUP, "第二篇", "第三篇"], [MARKUP, "体育", "体育"], ids=[MARKUP, "a/2", "3"], batch=MARKUP)
    with opened(browser, model, token="secret") as page:
        page.locator("#token").fill("wrong")
        press(page, "Enter")
        expect(page.locator("#notice")).to_have_text("That is not this server's token.")
        page.locator("#token").fill("secret")
        press(page, "Enter")
        page.get_by_role("button", name="Training set").click()
        rows = page.locator("#documents li")
        expect(rows).to_have_count(13)
        shoot(page, "browsing")
        page.locator("#search").fill("第二")
        expect(rows).to_have_count(1)
        rows.locator("input").fill("财经")
        press(page, "Enter")
        expect(rows.locator(".chip")).to_have_text("财经")
        rows.get_by_role("button", name="Remove").click()
        expect(rows).to_have_count(0)
        page.get_by_role("button", name="Withdraw").click()
        expect(page.locator("#summary")).to_have_text("news · 10 documents · 2 labels")
