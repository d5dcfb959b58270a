import io

import pytest

from reslint.errors import InputError
from reslint.read import limits
from reslint.read.files import read_bounded
from reslint.read.root import RootFolder
from reslint.sources.helm.command import Installation, template
from tests.manifests import COMPLIANT
from tests.support import reslint


def test_reading_stops_one_byte_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 5)
    assert read_bounded(io.BytesIO(b"12345")) == b"12345"
    stream = io.BytesIO(b"123456789")
    with pytest.raises(OSError, match="larger than the limit"):
        read_bounded(stream)
    assert stream.tell() == 6


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("large", "larger than the limit"),
        ("loop", "symbolic links"),
        ("dangling", "a link to moved, which does not exist"),
    ],
)
def test_a_bad_values_file_is_named_before_helm_runs(name, cause, tmp_path):
    with (tmp_path / "large").open("wb") as large:
        large.truncate(limits.MAX_BYTES + 1)
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "dangling").symlink_to("moved")
    with pytest.raises(InputError, match=cause):
        template(
            Installation(RootFolder("."), "chart", "shop", "1.34", values=(str(tmp_path / name),))
        )


@pytest.mark.parametrize("command", [("comment", "--dry-run"), (COMPLIANT, "--baseline")])
def test_a_report_or_a_baseline_past_the_limit_is_refused(command, tmp_path):
    with (tmp_path / "large").open("wb") as large:
        large.truncate(limits.MAX_BYTES + 1)
    done = reslint(*command, "large", cwd=tmp_path)
    assert done.returncode == 2
    assert "larger than the limit" in done.stderr
