"""Opens the page of a run with a conflict, a retry, a dependency and a member that writes markup."""

import json
import shutil
from collections.abc import Iterator
from typing import Literal

import pytest
from playwright.sync_api import Browser, expect, sync_playwright

from user import TOP, User

MARKUP = "</pre><script>document.title = 'ran'</script><img src=missing.png><b>bold</b>"
DISCOUNT = "def discount(amount, {0}):\\n    return amount - {0}\\n"
PLAN = {
    "goal": "Add discounts <to> the shop",
    "verify": "python3 -m unittest -q",
    "members": [
        {
            "name": "coupons",
            "run": f"sleep 0.6; sed -i 's/^def tax/{DISCOUNT.format('coupon')}\\n\\n&/' shop/pricing.py",
        },
        {"name": "loyalty", "run": f"sleep 0.3; printf '\\n\\n{DISCOUNT.format('years')}' >> shop/pricing.py"},
        {"name": "flaky", "run": "sleep 0.2; echo ok > STATUS; test $GIT_TEAMS_ATTEMPT = 2"},
        {
            "name": "changes",
            "depends_on": "coupons",
            "run": "cat ~/markup >> CHANGES.md; cp ~/result $GIT_TEAMS_RESULT",
        },
    ],
}
LIGHTNESS = "(element, key) => getComputedStyle(element)[key].match(/\\d+/g).slice(0, 3).reduce((a, b) => +a + +b) / 3"


@pytest.fixture(scope="module")
def address(tmp_path_factory: pytest.TempPathFactory) -> str:
    user = User(tmp_path_factory.mktemp("home"))
    (user.home / "markup").write_text(f"{MARKUP} {'long' * 100}\n")
    (user.home / "result").write_text(json.dumps({"summary": MARKUP, "risks": [MARKUP]}))
    (user.home / "plan.json").write_text(json.dumps(PLAN))
    user.sh("git teams run ~/plan.json", code=1)
    user.sh("git teams report --html ~/page.html")
    return (user.home / "page.html").as_uri()


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 1200), ("light", 390)])
def test_page(browser: Browser, address: str, scheme: Literal["light", "dark"], width: int) -> None:
    page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    requests: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    page.screenshot(path=TOP / f"target/frontends/page-{scheme}-{width}.png", full_page=True)

    assert requests == [address]
    ground, ink = (page.locator("body").evaluate(LIGHTNESS, key) for key in ["backgroundColor", "color"])
    assert (ground - ink if scheme == "light" else ink - ground) > 180
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    expect(page.locator("h1")).to_have_text("Add discounts <to> the shop")
    expect(page.locator("script, img")).to_have_count(0)
    expect(page.locator("#member-changes dl")).to_contain_text(MARKUP)
    expect(page.locator("#member-changes pre ins")).to_contain_text(MARKUP)
    expect(page.locator(".lane.failed .name")).to_have_text("flaky")
    expect(page.locator("#dependencies path title")).to_have_text("changes depends on coupons")

    page.locator(".grid a").first.click()
    expect(page.locator(":target h3")).to_contain_text("redefinition")
    one, other = (side.bounding_box() for side in page.locator(":target figure").all())
    assert one and other and (one["y"] == other["y"]) == (width > 800)
    page.locator("#dependencies a", has_text="loyalty").click()
    expect(page.locator(":target pre ins").last).to_contain_text("return amount - years")
