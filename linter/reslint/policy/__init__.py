"""The rules as ValidatingAdmissionPolicies.

A rule imports `cel` and `nodes` inside the function that makes its CEL, so that only
`reslint policy` loads this package.
"""
