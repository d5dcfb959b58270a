"""The page, in a real browser."""

import pytest

from tests.simulate_command.manifests import (
    THREE_NODES_A_ZONE,
    deployment,
    spread,
    stream,
    write_nodes,
)
from tests.support import reslint, reslint_json

HOSTILE = "</script><img src=x onerror=\"document.title='run'\">"
RELEASE = stream(
    spread("web", 3),
    deployment("pinned", 2, nodeSelector={"kubernetes.io/hostname": "a1"}),
    spread("store", 3, {"reslint/quorum": "true"}),
)


def write_page(folder, *args, stdin):
    path = folder / "page.html"
    path.write_text(reslint(*args, "--format", "html", stdin=stdin).stdout, encoding="utf-8")
    return path.as_uri()


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    return write_nodes(tmp_path_factory.mktemp("page"), THREE_NODES_A_ZONE)


@pytest.fixture(scope="module")
def page(nodes):
    return write_page(nodes.parent, "simulate", "--nodes", nodes, stdin=RELEASE)


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def texts(browser, selector):
    return [element.text for element in find(browser, selector)]


def pick(browser, value):
    find(browser, f'input[value="{value}"]')[0].click()


@pytest.mark.parametrize("failure", ["zone=a", "zone=b", "node=a1", "node=b3", "node", "30%"])
def test_a_pick_shows_the_simulators_own_ranges(browser, page, nodes, failure):
    data = reslint_json("simulate", "--nodes", nodes, "--lose", failure, stdin=RELEASE)
    ends = (dict.fromkeys(entry["lost"].values()) for entry in data["workloads"])
    browser.get(page)
    pick(browser, failure.replace("30%", "share=30"))
    assert texts(browser, ".left strong") == ["–".join(map(str, pair)) for pair in ends]
    assert browser.get_log("browser") == []


def test_the_keyboard_picks_and_the_address_remembers(browser, page):
    from selenium.webdriver import ActionChains, Keys

    browser.get(page)
    ActionChains(browser).send_keys(Keys.TAB, *[Keys.ARROW_RIGHT] * 3).perform()
    assert browser.current_url.endswith("#zone=a")
    browser.refresh()
    assert texts(browser, ".badge") == ["survives", "goes down", "may go down"]
    assert texts(browser, ".zone.lost .name") == ["a"] * 3
    assert "the loss of a" in texts(browser, "[role=status]")[0]


def test_without_scripts_it_shows_the_worst_case_and_every_zone(browser, page):
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        browser.get(page)
        assert not find(browser, "#picker")[0].is_displayed()
        assert texts(browser, ".left strong") == ["1–2", "0", "1–2"]
        find(browser, "article summary")[1].click()
        assert "lose b\n2 left" in texts(browser, "article")[1]
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


def test_it_fits_a_phone_and_follows_the_dark_scheme(browser, page):
    phone = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.get(page)
    backgrounds = set()
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        backgrounds.add(find(browser, "body")[0].value_of_css_property("background-color"))
    width = browser.execute_script("return document.documentElement.scrollWidth")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert (width, len(backgrounds)) == (320, 2)


def test_names_stay_text_and_nothing_is_loaded(browser, tmp_path):
    nodes = write_nodes(tmp_path, {HOSTILE: HOSTILE, "b1": "b"})
    release = stream(deployment(HOSTILE, 2))
    browser.get(write_page(tmp_path, "simulate", "--nodes", nodes, stdin=release))
    find(browser, ".of-zone input")[0].click()
    assert texts(browser, "h3") == texts(browser, ".zone.lost .name") == [HOSTILE]
    assert find(browser, "img, [src], [href]") == []
    assert browser.get_log("browser") == []
    policy = find(browser, "meta[http-equiv]")[0].get_attribute("content")
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_many_workloads_can_be_filtered(browser, tmp_path):
    release = stream(spread("web", 2), *(deployment(f"app{n}", 1) for n in range(7)))
    browser.get(write_page(tmp_path, "simulate", stdin=release))
    find(browser, "#troubled")[0].click()
    assert list(filter(None, texts(browser, "h3"))) == [f"app{n}" for n in range(7)]
    find(browser, "#filter")[0].send_keys("APP3")
    assert list(filter(None, texts(browser, "h3"))) == ["app3"]


def test_check_adds_the_findings(browser, tmp_path):
    stray = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "stray"}, "dta": {}}
    browser.get(write_page(tmp_path, "check", stdin=stream(spread("web", 3), stray)))
    pick(browser, "zone=fr-par-2")
    find(browser, "article summary")[1].click()
    workload, other = texts(browser, "article")
    assert "1–2 of 3 pods left if fr-par-2 fails" in workload
    assert "replicas-even" in workload
    assert "invalid-manifest" in other
