# The GitLab CI job. Include it as a component, or with `include: project` or `remote`: docs/guides/ci.md.
spec:
  inputs:
    source:
      description: Where pip gets reslint, such as git+https://git.example/platform/reslint.git@main
    paths:
      description: What to check, separated by spaces. By default, the targets of .reslint.yaml.
      default: ""
    args:
      description: More options for reslint check, separated by spaces.
      default: ""
    prepare:
      description: A command to run first, such as helm dependency build charts/shop.
      default: "true"
    job:
      description: The job's name. Jobs of different names keep different notes.
      default: reslint
    stage:
      default: test
    image:
      description: Alpine, or an image that has git, helm, kustomize and Python 3.10 or later.
      default: alpine:3.22
---
"$[[ inputs.job ]]":
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # Code Quality compares with this branch's report. Old findings should not block a release.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      allow_failure: true
  variables:
    RESLINT_SOURCE: $[[ inputs.source ]]
    RESLINT_PATHS: $[[ inputs.paths ]]
    RESLINT_ARGS: $[[ inputs.args ]]
  before_script:
    - |
      if command -v apk >/dev/null; then
        for program in git helm kustomize python3; do
          command -v "$program" >/dev/null || apk add --no-cache "$program"
        done
      fi
      venv=$(mktemp -d)
      python3 -m venv "$venv"
      "$venv/bin/pip" install --quiet --disable-pip-version-check "$RESLINT_SOURCE"
      export PATH="$venv/bin:$PATH"
    - $[[ inputs.prepare ]]
  script:
    - |
      reports=reslint-reports
      rm -rf "$reports"
      set -f
      set -- ${RESLINT_PATHS:---targets} $RESLINT_ARGS
      set +f

      # Merged results are compared with the target branch, a branch with where it forked.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
      if [ -n "$base" ]; then
        git cat-file -e "$base^{commit}" 2>/dev/null || git fetch --quiet --depth=1 origin "$base"
        # GitLab works out what is new by itself, and would take a hidden finding for a fixed one.
        reslint check "$@" --output "gitlab=$reports/code-quality.json" >/dev/null 2>&1 || true
        set -- "$@" --base "$base"
      else
        set -- "$@" --output "gitlab=$reports/code-quality.json"
      fi

      status=0
      reslint check "$@" --output "json=$reports/report.json" \
        --output "junit=$reports/junit.xml" || status=$?

      if [ -n "${CI_MERGE_REQUEST_IID:-}" ]; then
        key=$CI_JOB_NAME
        [ "$key" != reslint ] || key=
        reslint comment "$reports/report.json" --key "$key" || echo "The note was not updated."
      fi
      exit "$status"
  artifacts:
    when: always
    paths:
      - reslint-reports/
    reports:
      codequality: reslint-reports/code-quality.json
      junit: reslint-reports/junit.xml
