"""The rules as ValidatingAdmissionPolicies. Rules import `cel`, so keep this file empty."""
