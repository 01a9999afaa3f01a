"""The page in Chromium, against the real server."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from moodtide.cli.run import SAMPLE
from moodtide.monitor import alerts
from moodtide.store import Store
from tests.services.commands import Server
from tests.store.made_up import START, known, made_up

expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser):
    """It must end with no script error, no breach of its policy, and no request to another host."""
    context = browser.new_context(
        viewport={"width": 1400, "height": 1000}, timezone_id="Asia/Shanghai"
    )
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on(
        "request", lambda r: re.match(r"http(?!://127\.0\.0\.1)", r.url) and faults.append(r.url)
    )
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def server(tmp_path):
    with Server("serve", "--db", known(str(tmp_path / "a.db"))) as server:
        yield server


def listed(page, *texts):
    expect(page.locator("#posts .text")).to_have_text(list(texts))


def tile(page, name):
    return page.locator(".tile", has_text=re.compile(f"^{name}")).locator("b")


def test_clicks_and_filters_list_their_posts_and_live_in_the_address(page, server):
    page.goto(server.address)
    expect(tile(page, "Posts")).to_have_text("5")
    expect(page.locator("#period")).to_contain_text(re.compile(r"8:00.*10:00"))
    bar = page.locator("#timeline .trace.bars").nth(2).locator(".point").first.bounding_box()
    page.mouse.click(bar["x"] + bar["width"] / 2, bar["y"] + bar["height"] / 2)
    listed(page, "zen food")
    page.get_by_label("food: 2 positive").click()
    listed(page, "😀 acme seat food", "zen food")
    expect(page.locator("#posts mark")).to_have_text(["seat", "food", "food"])

    page.locator("#filters [name=topic]").select_option("Acme")
    page.locator("#filters [name=reposts]").select_option("Left out")
    page.locator("#filters [name=text]").fill("seat NOT food")
    page.keyboard.press("Enter")
    listed(page, "Acme seat")
    page.reload()
    listed(page, "Acme seat")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON Lines").click()
    assert json.loads(download.value.path().read_text())["id"] == "1"
    page.go_back()
    listed(page, "😀 acme seat food", "Acme seat")

    page.goto(f"{server.address}/?range=1h")
    expect(page.locator("#remark")).to_contain_text("No posts fit")
    page.get_by_text("Show all time").click()
    expect(tile(page, "Posts")).to_have_text("5")
    plot = page.locator("#timeline").bounding_box()
    page.mouse.move(plot["x"] + plot["width"] * 0.3, plot["y"] + 60)
    page.mouse.down()
    page.mouse.move(plot["x"] + plot["width"] * 0.8, plot["y"] + 60, steps=5)
    page.mouse.up()
    expect(tile(page, "Posts")).to_have_text("3")


def test_corrections_posts_and_alerts_show_at_once_and_text_stays_text(page, server, tmp_path):
    page.goto(f"{server.address}/?topic=Acme&sarcastic=true")
    expect(tile(page, "Negative")).to_have_text("33%")
    page.get_by_text("Correct a label").click()
    page.get_by_label("Toward Acme").select_option("negative")
    expect(tile(page, "Negative")).to_have_text("67%")
    page.get_by_text("Undo corrections").click()
    expect(tile(page, "Negative")).to_have_text("33%")

    page.goto(f"{server.address}/?range=all")
    markup, now = "<img/src=//host.example/a/onerror=alert(1)>", int(time.time())
    links = {"author": markup, "platform": markup, "images": ["https://host.example/a.png"]}
    with Store(str(tmp_path / "a.db")) as store:
        store.write([made_up(f"q{n}", "zen", at=now - 300 * n) for n in range(2, 30)])
        burst = f"zen {markup}", "negative", now, {markup: "negative"}
        store.write([made_up(f"b{n}", *burst, **links) for n in range(30)])
        alerts.check(store, now, 20, 3600)
    expect(page.locator("#posts .text").first).to_have_text(f"zen {markup}")
    expect(page.locator("#top .row").first).to_contain_text(markup)
    expect(page.locator(".alert").last).to_contain_text("Zen's <b>: 30 posts in 5 minutes")
    assert page.locator("main img, #filters img").count() == 0


def test_from_an_empty_store_behind_a_token_on_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 740})
    with Server("serve", "--db", tmp_path / "new.db", "--token", "s3cret") as server:
        page.goto(server.address)
        for token, said in ("wrong", "not this server's token"), ("s3cret", "No posts yet"):
            page.get_by_label("The server's token").fill(token)
            page.get_by_role("button", name="Sign in").click()
            expect(page.get_by_text(said)).to_be_visible()

        page.locator("#welcome").get_by_text("Try a post").click()
        page.locator("#try-form textarea").fill("The food was great but the service was awful 😡")
        page.locator("#try-form input").set_input_files(SAMPLE.parent / "images/cake.webp")
        page.get_by_role("button", name="Analyse").click()
        expect(page.locator("#tried")).to_contain_text(
            re.compile("Text says.*Emoji says.*Image says")
        )
        expect(page.locator("#tried mark.negative")).to_have_text("service")
        page.keyboard.press("Escape")

        with Store(str(tmp_path / "new.db")) as store:
            store.write(
                [made_up(1, "acme " + "x" * 500), made_up(2, "old", at=START - 10**8)]
                + [made_up(n, "zen") for n in range(3, 9)]
            )
        expect(tile(page, "Posts")).to_have_text("7")
        page.get_by_role("button", name="Topics").click()
        page.get_by_label("Name").fill("Acme")
        for query in "acme) OR", "acme":
            page.get_by_label("Query").fill(query)
            page.get_by_role("button", name="Add topic").click()
            expect(page.locator("#topic-form mark")).to_have_text([")"] * (query != "acme"))
        expect(tile(page, "Posts")).to_have_text("1")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        background = "getComputedStyle(document.body).backgroundColor"
        assert page.evaluate(background) == "rgb(243, 245, 248)"
        page.get_by_label("Switch between light and dark").click()
        page.reload()
        expect(tile(page, "Posts")).to_have_text("1")
        assert page.evaluate(background) == "rgb(14, 19, 26)"


def test_the_api_docs_are_served_locally_and_another_site_gets_nothing(page, server, stand_in):
    page.goto(f"{server.address}/docs")
    expect(page.get_by_text("/api/analyze")).to_be_visible()
    page.goto(stand_in.url)
    send = "url => fetch(url, {method: 'POST', mode: 'no-cors', body: new Blob([`[\"hi\"]`])})"
    with page.expect_response("**/api/posts") as answer:
        page.evaluate(send, f"{server.address}/api/posts")
    assert answer.value.status == 403
    assert server.get("contents")["posts"] == 5
