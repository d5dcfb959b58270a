"""What `reslint policy` prints, and what it refuses to."""

import random
import re
from fnmatch import fnmatchcase

import pytest
import yaml

from reslint.engine.registry import all_rules
from reslint.policy import cel
from reslint.policy.patterns import name_regex
from reslint.rule import Admission, Validation, rule
from tests.policy.server import export
from tests.policy.setups import CONFIGS, write_nodes
from tests.support import reslint

POOLS = ("--config", CONFIGS / "pools.yaml")


def header(*args):
    """As one line."""
    return " ".join(word for word in export(*args).partition("\n---\n")[0].split() if word != "#")


def actions(*args):
    objects = yaml.safe_load_all(export(*args))
    return [(o["metadata"]["name"], o["spec"].get("validationActions")) for o in objects]


@pytest.mark.parametrize("args", [(), POOLS, ("--select=pdb-missing",)])
def test_the_objects_are_always_the_same_four(args):
    warning = [("reslint-warnings", None), ("reslint-warnings", ["Warn"])]
    for flags, action in (((), "Warn"), (("--action=deny",), "Deny")):
        errors = [("reslint-errors", None), ("reslint-errors", [action])]
        assert actions(*args, *flags) == errors + warning


def test_a_cel_error_refuses_nothing():
    policies = list(yaml.safe_load_all(export("--action=deny")))[::2]
    assert [policy["spec"]["failurePolicy"] for policy in policies] == ["Ignore", "Ignore"]


def test_the_output_is_the_same_each_time():
    first, second = (reslint("policy", *POOLS, env={"PYTHONHASHSEED": seed}) for seed in "12")
    assert (first.returncode, first.stderr) == (0, "")
    assert first.stdout == second.stdout


def test_the_header_accounts_for_every_rule():
    text = header("--profile=three-zone")
    assert [name for name in all_rules() if name not in text] == []
    assert "carries no CEL" not in text
    assert "pdb-missing" in text.partition("In CI only:")[2]
    assert text.endswith("Nothing to test on this cluster: replicas-even zone-toleration")


def test_the_header_says_what_does_not_carry_over():
    text = header(*POOLS)
    assert "(One target) is left out: admission cannot tell" in text
    assert "(Expired) is left out: it expired on 2020-01-01" in text
    assert "ends on 2999-01-01, but holds here until you export again" in text
    assert "workloads for Deployment/*/report-1 is left out" in text
    assert "What the target staging sets for itself is left out: rules" in text
    assert r"(x\n---\nkind: Secret\x85a: b\uffff)" in text


def test_too_many_nodes_leave_node_selection_in_ci(tmp_path):
    text = header("--nodes", write_nodes(tmp_path / "nodes.yaml", 102)).partition("In CI only:")[2]
    assert "zone-pinned: the nodes' labels do not fit" in text
    assert "zone-toleration, in part: pods that select nodes" in text


@pytest.mark.parametrize(
    ("flag", "complaint"),
    [
        ("--kube-version=1.29", "1.30"),
        ("--exclude-namespace=Shop", 'no namespace can be called "Shop"'),
        ("--exclude-namespace=a'*", "no namespace can be called"),
        ("--exclude-namespace=", "no namespace can be called"),
    ],
)
def test_bad_options_print_no_policy(flag, complaint):
    done = reslint("policy", flag)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_a_config_that_no_policy_can_hold_is_refused(tmp_path):
    waivers = [
        {"rules": "zone-spread", "object": f"*/{'x' * 200}{n}", "reason": "old"} for n in range(500)
    ]
    (tmp_path / ".reslint.yaml").write_text(yaml.safe_dump({"waivers": waivers}))
    done = reslint("policy", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "too long for a policy" in done.stderr


def test_an_entry_that_names_a_quorum_wins_over_a_later_wildcard(tmp_path):
    def exported(*entries):
        (tmp_path / "config.yaml").write_text(yaml.safe_dump({"workloads": entries}))
        return export("--config", tmp_path / "config.yaml")

    named, others = {"object": "*/db", "quorum": True}, {"object": "*/d*", "quorum": False}
    assert exported(named, others) == exported(others, named)
    wildcard = {"object": "*/d?", "quorum": True}
    assert exported(wildcard, others) != exported(others, wildcard)


def test_a_pattern_matches_the_names_that_it_matches_in_ci():
    chance, matched = random.Random(0), 0
    for _ in range(3000):
        pattern = "".join(chance.choices("ab.-**??[[]]!^|\\", k=chance.randint(1, 6)))
        regex = name_regex(pattern)
        for name in ("a", "b", "ab", "a.b", "a-b", "ba", "1"):
            expected = fnmatchcase(name, pattern)
            matched += expected
            assert bool(regex and re.fullmatch(regex, name)) == expected, (pattern, name)
    assert matched > 500


def test_a_rule_of_another_package_is_exported_or_listed(monkeypatch):
    def in_cel(context):
        return Admission([Validation(cel.containers("c.image == 'x'"), "pin its tag.")])

    monkeypatch.setitem(all_rules(), "own/a", rule("own/a", admission=in_cel)(lambda workload: ()))
    monkeypatch.setitem(all_rules(), "own/b", rule("own/b")(lambda workload: ()))
    errors = next(yaml.safe_load_all(export("--select=own/a")))
    (validation,) = errors["spec"]["validations"]
    assert validation["message"] == "own/a: pin its tag."
    assert all(variable["name"].isidentifier() for variable in errors["spec"]["variables"])
    assert "own/b: it carries no CEL" in header()


def test_a_namespace_is_not_offered_and_is_said_to_narrow_nothing():
    assert "--namespace" not in reslint("policy", "--help").stdout
    done = reslint("policy", "-n", "shop")
    assert (done.returncode, done.stdout) == (0, export())
    assert "does not narrow" in done.stderr
