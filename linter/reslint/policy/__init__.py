"""The rules as ValidatingAdmissionPolicies.

A rule takes what its CEL needs from here: `Admission`, `Validation`, and the modules `cel` and
`nodes`. Every run loads the rules, so this file must import nothing of the exporter.
"""

from reslint.rule import Admission, Validation

__all__ = ["Admission", "Validation"]
