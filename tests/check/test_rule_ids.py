"""What is true of one rule is declared on that rule, so the linter's code names none."""

import ast
import re

from reslint.engine.registry import all_rules
from tests.support import ROOT

PACKAGE = ROOT / "linter/reslint"
#: The config that `init` writes gives examples in its comments.
COMMENT = re.compile(r"(?m)^#.*")
NODE_FIELD = "unschedulable"


def strings_in(source):
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    keys = {node.slice for node in ast.walk(tree) if isinstance(node, ast.Subscript)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            is_node_field = node in keys and node.value == NODE_FIELD
            if node not in docstrings and not is_node_field:
                yield COMMENT.sub("", node.value)


def ids_in(source):
    """Not as part of an option or of a label, such as `--priority-class`."""
    pattern = re.compile(rf"(?<![\w/-])({'|'.join(all_rules())})(?![\w-])")
    return [rule_id for text in strings_in(source) for rule_id in pattern.findall(text)]


def test_an_id_is_found_inside_a_longer_string():
    source = 'hint = f"Waive pdb-missing for {name}, or pass --priority-class"'
    assert ids_in(source) == ["pdb-missing"]


def test_the_linter_names_no_rule():
    found = {path: ids_in(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
    assert {str(path): rule_ids for path, rule_ids in found.items() if rule_ids} == {}
