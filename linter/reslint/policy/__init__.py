"""The rules as ValidatingAdmissionPolicies.

`plan.py` collects each rule's CEL, `expressions.py` joins it into a policy, and `manifests.py` and
`header.py` write the output. That CEL reads the `w` of `workload.py`.

A rule imports `cel` and `nodes` inside the function that makes its CEL, so that only
`reslint policy` loads this package.
"""
